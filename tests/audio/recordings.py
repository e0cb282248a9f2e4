"""Recordings for the audio tests, written by other libraries than the code under test."""

import io
from functools import cache

import av
import numpy as np
import soundfile

RATE = 16000
# Container, encoder and muxer options.
FORMATS = {
    "flac": ("flac", "flac", {}),
    "mp3": ("mp3", "libmp3lame", {}),
    "mp3-plain": ("mp3", "libmp3lame", {"write_xing": "0"}),
    "mp3-bare": ("mp3", "libmp3lame", {"write_xing": "0", "id3v2_version": "0"}),
    "mp2": ("mp2", "mp2", {}),
    "opus": ("ogg", "libopus", {}),
    "m4a": ("ipod", "aac", {}),
    "alac": ("ipod", "alac", {}),
    "aac": ("adts", "aac", {}),
    "wma": ("asf", "wmav2", {}),
    "webm": ("webm", "libopus", {}),
    "aiff": ("aiff", "pcm_s16be", {}),
    "wav": ("wav", "pcm_s16le", {}),
}


def tones(seconds=2.0, rate=RATE, channels=1, seed=0):
    """A tone of 440 Hz (and 660 Hz in a second channel, and so on) over a little noise."""
    times = np.arange(round(seconds * rate))[:, None] / rate
    signal = 8000 * np.sin(2 * np.pi * times * (440 + 220 * np.arange(channels)))
    samples = (signal + np.random.default_rng(seed).normal(0, 200, signal.shape)).astype(np.int16)
    return samples[:, 0] if channels == 1 else samples


def pitch(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


def by_soundfile(samples, format="WAV", subtype="PCM_16", rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format, **options)
    return file.getvalue()


class _Pipe:
    def __init__(self, file):
        self.write = file.write


@cache
def by_ffmpeg(kind, seconds=2.0, piped=False):
    container_name, encoder, options = FORMATS[kind]
    frame = av.AudioFrame.from_ndarray(tones(seconds)[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = RATE, 0
    file = io.BytesIO()
    target = _Pipe(file) if piped else file
    with av.open(target, "w", container_name, container_options=dict(options)) as container:
        stream = container.add_stream(encoder, RATE, layout="mono")
        stream.bit_rate = 48000
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def on_a_clock(container_name, encoder, parts, with_video=False):
    """`parts` are pairs of a time in seconds and the samples that begin then."""
    file = io.BytesIO()
    with av.open(file, "w", container_name) as container:
        stream = container.add_stream(encoder, RATE, layout="mono")
        if with_video:
            video = container.add_stream("mpeg4", 10, width=16, height=16)
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            container.mux(video.encode(picture) + video.encode(None))
        for start, samples in parts:
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.sample_rate, frame.pts = RATE, round(start * RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def in_format(kind, rate, channels=1, seconds=1.0):
    """A tone of 440 Hz in every channel."""
    container_name, encoder, options = FORMATS[kind]
    frame = av.AudioFrame.from_ndarray(tones(seconds, rate)[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = rate, 0
    file = io.BytesIO()
    with av.open(file, "w", container_name, container_options=dict(options)) as container:
        stream = container.add_stream(encoder, rate, layout=("mono", "stereo")[channels - 1])
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def sphere(body, count, coding="pcm", width=2, byte_format="01", channels=1):
    fields = [
        f"sample_count -i {count}",
        f"sample_n_bytes -i {width}",
        f"channel_count -i {channels}",
        f"sample_byte_format -s{len(byte_format)} {byte_format}",
        f"sample_rate -i {RATE}",
        f"sample_coding -s{len(coding)} {coding}",
    ]
    return "\n".join(["NIST_1A", "   1024", *fields, "end_head\n"]).encode().ljust(1024) + body


def shorten(samples):
    """A Shorten stream of whole blocks of 256 samples, each coded without prediction."""

    def rice(value, bits):
        return "0" * (value >> bits) + "1" + format(value % (1 << bits) | 1 << bits, "b")[1:]

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    # Little-endian 16-bit, one channel, the block size, and no LPC, means or skipped bytes.
    bits = "".join(map(number, (5, 1, 256, 0, 0, 0)))
    for block in samples.reshape(-1, 256).tolist():
        folded = (2 * value if value >= 0 else -2 * value - 1 for value in block)
        bits += rice(0, 2) + rice(12, 3) + "".join(rice(value, 13) for value in folded)
    bits += rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    return b"ajkg\x02" + int(bits, 2).to_bytes(len(bits) // 8, "big")
