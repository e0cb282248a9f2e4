"""Compressed audio, through PyAV.

FFmpeg is always told the container and may open nothing itself, so no file's content can
lead it to a playlist, a URL or another file.
"""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

import av
import numpy as np

from arkwright.audio.errors import AudioError, corrupt, damaged, truncated, unsupported
from arkwright.audio.recording import BLOCK_FRAMES, Stream, check_format
from arkwright.audio.window import Window, WindowFile

# No protocol has this name, so none is allowed.
_CONTAINER_OPTIONS = {"protocol_whitelist": "none"}
# In these containers FFmpeg skips damage, and only the timestamps show it. FLAC's are exact.
_MAX_GAP_SECONDS = {"flac": 1e-5, "matroska": 0.05, "asf": 0.15}
PacketFilter = Callable[[Iterator[av.Packet]], Iterator[av.Packet]]


def open_ffmpeg(
    window: Window,
    resources: ExitStack,
    container: str,
    *,
    min_length: int = 0,
    ends_cleanly: bool = True,
    sift: PacketFilter = iter,
    codec_hint: str = "",
) -> Stream:
    """Fewer samples than `min_length` mean truncation, as does a short last packet if the
    container `ends_cleanly`. `sift` may drop or refuse packets before they are decoded.
    `codec_hint` names the codec if FFmpeg turns out not to know it."""
    parts = _decode(WindowFile(window), container, ends_cleanly, sift, codec_hint)
    resources.enter_context(closing(parts))
    first = next(parts, None)
    if first is None:
        raise AudioError("there are no samples in it")
    codec, frame = first
    rate, channels = frame.sample_rate, frame.layout.nb_channels
    check_format(rate, channels)
    frames = (frame for _, frame in chain([first], parts))
    return Stream(codec, rate, channels, _arrays(frames, min_length))


def prepare_decoder(decoder: av.CodecContext) -> None:
    """One thread, and an error for damage that would otherwise be concealed."""
    decoder.thread_count = 1
    decoder.options = {"err_detect": "crccheck+explode"}


def _decode(
    file: WindowFile, name: str, ends_cleanly: bool, sift: PacketFilter, codec_hint: str
) -> Generator[tuple[str, av.AudioFrame], None, None]:
    """Yield the codec's name with each block of samples."""
    no_decoder = unsupported(codec_hint or f"the codec or layout of this {name} file")
    try:
        with av.open(
            file, "r", name, container_options=_CONTAINER_OPTIONS, metadata_errors="ignore"
        ) as container:
            if not container.streams.audio:
                raise AudioError("there is no audio track in it")
            stream = container.streams.audio[0]
            decoder = stream.codec_context
            if decoder is None:
                raise no_decoder
            prepare_decoder(decoder)
            codec = name if name in ("wav", "aiff") else decoder.codec.canonical_name
            packets = sift(_packets(container.demux(stream), ends_cleanly))
            frames: Iterator[av.AudioFrame]
            frames = chain.from_iterable(map(decoder.decode, chain(packets, [None])))
            if name in _MAX_GAP_SECONDS:
                frames = _without_gaps(frames, _MAX_GAP_SECONDS[name])
            for block in _gather(frames):
                file.raise_if_failed()
                yield codec, block
    except av.error.MemoryError:
        raise corrupt("it asks for an impossible amount of memory") from None
    except (av.error.PatchWelcomeError, av.error.DecoderNotFoundError):
        raise no_decoder from None
    except av.FFmpegError as error:
        raise damaged(str(error.strerror)) from None
    finally:
        file.raise_if_failed()


def _packets(packets: Iterable[av.Packet], ends_cleanly: bool) -> Iterator[av.Packet]:
    for packet in packets:
        if packet.is_corrupt and ends_cleanly:
            raise truncated("a packet is incomplete")
        if packet.size:
            yield packet


def _without_gaps(frames: Iterable[av.AudioFrame], max_gap: float) -> Iterator[av.AudioFrame]:
    expected = math.inf
    for frame in frames:
        start = expected if frame.time is None else frame.time
        if start - expected > max_gap:
            raise corrupt(f"{start - expected:.3f} s are missing after {expected:.3f} s")
        expected = start + frame.samples / frame.sample_rate
        yield frame


def _gather(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Join frames of a few milliseconds into blocks, as each conversion has a fixed cost."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        try:
            queue.write(frame)
        except ValueError:
            raise AudioError("the sample rate or the channels change midway") from None
        if queue.samples >= BLOCK_FRAMES and (block := queue.read()):
            yield block
    if block := queue.read():
        yield block


def _arrays(frames: Iterable[av.AudioFrame], min_length: int) -> Iterator[np.ndarray]:
    converter = None
    length = 0
    for frame in frames:
        # Only the garbage collector frees a converter. A forked worker would wait for its threads.
        form, dtype = ("s16", "i2") if frame.format.bits == 16 else ("flt", "f4")
        converter = converter or av.AudioResampler(form, threads=1)
        for packed in converter.resample(frame):
            length += packed.samples
            # A view of the interleaved frame; `to_ndarray` would copy it.
            plane: Any = packed.planes[0]
            yield np.ndarray((packed.samples, packed.layout.nb_channels), dtype, plane)
    if length < min_length:
        raise truncated(f"{length:,} of {min_length:,} samples are there")
