import struct

import numpy as np
import pytest
from audio.recordings import RATE, by_ffmpeg, by_soundfile, in_format, pitch, sphere, tones

from arkwright.audio import limits
from arkwright.audio.convert import to_int16
from arkwright.audio.decode import AudioError, decode_bytes, read_clip
from arkwright.audio.decoders.ogg import _checksum
from arkwright.audio.quirks import Quirk
from arkwright.audio.source import Span


def stereo(left, right, format="WAV"):
    return by_soundfile(np.stack([left, right], axis=1).astype(np.int16), format)


@pytest.mark.parametrize("format", ["WAV", "FLAC", "AIFF"])
@pytest.mark.parametrize(("gain", "offset", "taken"), [(1, 0, 0), (0.9, 0, 0), (1.1, 9000, 1)])
def test_the_loudest_channel_replaces_a_mix_that_cancels(format, gain, offset, taken):
    channels = tones(5.0) + offset, (offset - gain * tones(5.0)).astype(np.int16)
    clip = decode_bytes(stereo(*channels, format))
    np.testing.assert_array_equal(clip.samples, channels[taken])
    assert (clip.quirks, clip.instead_of_mix) == ((Quirk.CANCELLING,), taken)


def test_cancelling_is_judged_for_each_segment():
    left = tones()
    data = stereo(left, np.concatenate([left[:RATE], -left[RATE:]]))
    assert [read_clip(data, Span(at, at + 1)).instead_of_mix for at in (0, 1)] == [None, 0]


@pytest.mark.parametrize("live", [0, 1, 16])
def test_silent_or_unrelated_channels_are_still_mixed(live):
    samples = np.random.default_rng(0).normal(0, 2000, (RATE, 16)).astype(np.int16)
    samples[:, live:] = 0
    clip = decode_bytes(by_soundfile(samples))
    np.testing.assert_array_equal(clip.samples, samples.mean(axis=1) / 32768)
    assert clip.quirks == ()


@pytest.mark.parametrize("surplus", [1, 36, 44, 3200])
def test_a_wav_size_that_is_a_little_too_large(surplus):
    data = by_soundfile(tones())
    clip = decode_bytes(data[:40] + struct.pack("<I", 4 * RATE + surplus) + data[44:])
    np.testing.assert_array_equal(clip.samples, tones())
    assert clip.quirks == (Quirk.SIZE_OVERSTATED,)


@pytest.mark.parametrize(
    "data",
    [by_soundfile(tones()), sphere(tones().tobytes(), 2 * RATE), *map(by_ffmpeg, ("aiff", "mp3"))],
    ids=["wav", "sphere", "aiff", "mp3"],
)
def test_a_moment_may_be_missing_and_no_more(data):
    assert decode_bytes(data[:-20]).quirks == (Quirk.SIZE_OVERSTATED,)
    with pytest.raises(AudioError, match="truncated"):
        decode_bytes(data[: -len(data) // 16])


def without_end_flag(data):
    start = data.rindex(b"OggS")
    page = data[start : start + 5] + b"\0" + data[start + 6 :]
    return data[:start] + page[:22] + struct.pack("<I", _checksum(page)) + page[26:]


@pytest.mark.parametrize("seconds", [0.5, 2.0, 3.4])
def test_ogg_without_its_end_flag(seconds):
    data = by_ffmpeg("opus", seconds)
    clip, whole = decode_bytes(without_end_flag(data)), decode_bytes(data).samples
    assert clip.quirks == (Quirk.NO_END_FLAG,)
    assert 0 <= len(clip.samples) - len(whole) <= 0.02 * RATE
    np.testing.assert_allclose(clip.samples[: len(whole) - 200], whole[:-200], atol=1e-4)


def test_vorbis_cut_between_pages_is_refused():
    data = by_soundfile(tones(8.0), "OGG", "VORBIS")
    with pytest.raises(AudioError, match="truncated"):
        decode_bytes(data[: data.rindex(b"OggS")])


@pytest.mark.parametrize("kind", ["mp3", "mp3-bare", "aac", "opus"])
@pytest.mark.parametrize("formats", [((24000, 1), (48000, 2)), ((48000, 2), (8000, 1))])
def test_each_part_is_converted_to_the_format_of_the_first(kind, formats):
    files = [in_format(kind, *it) for it in formats]
    seconds = sum(len(it.samples) / it.sample_rate for it in map(decode_bytes, files))
    clip = decode_bytes(b"".join(files))
    rate = clip.sample_rate
    assert (rate, clip.channels) == formats[0]
    assert Quirk.FORMAT_CHANGES in clip.quirks
    padding = 0.03 if kind == "mp3" else 0.002
    assert len(clip.samples) / rate == pytest.approx(seconds, abs=padding)
    second = read_clip(b"".join(files), Span(1.4, 1.9)).samples
    assert pitch(second, rate) == pytest.approx(440, abs=2)
    assert 5000 < to_int16(second).max() < 10000


def test_tagged_mp3_files_joined_into_one():
    data = by_ffmpeg("mp3") + b"TAG" + b"\xff\xfb\x90" * 41 + b"xx"
    clip = decode_bytes(data * 3)
    assert clip.quirks == (Quirk.JOINED,)
    assert len(clip.samples) / RATE == pytest.approx(6, abs=0.1)
    with pytest.raises(AudioError, match="truncated"):
        decode_bytes(data + data[: len(data) // 2])


def test_limit_on_changes_of_format(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FORMAT_CHANGES", 2)
    with pytest.raises(AudioError, match="change over 2 times"):
        decode_bytes((in_format("aac", 8000) + in_format("aac", 16000)) * 2)
