"""Compressed audio, through PyAV.

FFmpeg is always told the container and may open nothing itself, so no file's content can
lead it to a playlist, a URL or another file.
"""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import av
import numpy as np

from arkwright.audio.decoders import clock, matroska
from arkwright.audio.decoders.clock import Jump
from arkwright.audio.decoders.uniform import Block, uniform
from arkwright.audio.errors import AudioError, corrupt, damaged, truncated, unsupported
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import BLOCK_FRAMES, Stream, check_format
from arkwright.audio.window import Window, WindowFile

# No protocol has this name, so none is allowed.
_CONTAINER_OPTIONS = {"protocol_whitelist": "none"}
# In these containers FFmpeg skips damage, and only the timestamps show it. FLAC's are exact.
_MAX_GAP_SECONDS = {"flac": 1e-5, "matroska": 0.05, "asf": 0.15}
# These are bare runs of samples. Any other container has a clock, whose timestamps may wobble.
_WITHOUT_CLOCK = {"aac", "aiff", "flac", "mp3", "nistsphere", "wav"}
_WOBBLE_SECONDS = 0.05
PacketFilter = Callable[[Iterator[av.Packet]], Iterator[av.Packet]]


class _Track(NamedTuple):
    codec: str
    seconds: float | None


def open_ffmpeg(
    window: Window,
    resources: ExitStack,
    container: str,
    quirks: set[Quirk] | None = None,
    *,
    min_length: int = 0,
    ends_cleanly: bool = True,
    sift: PacketFilter = iter,
    codec_hint: str = "",
) -> Stream:
    """Fewer samples than `min_length` mean truncation, as does a short last packet if the
    container `ends_cleanly`. `sift` may drop or refuse packets before they are decoded.
    `codec_hint` names the codec if FFmpeg turns out not to know it. `quirks` is added to."""
    quirks = set() if quirks is None else quirks
    parts = _decode(window, container, ends_cleanly, sift, codec_hint)
    resources.enter_context(closing(parts))
    opening = []
    for track, item in parts:  # noqa: B007
        opening.append(item)
        if isinstance(item, av.AudioFrame):
            break
    else:
        raise AudioError("there are no samples in it")
    rate, channels = item.sample_rate, item.layout.nb_channels
    check_format(rate, channels)
    items = uniform(_arrays(chain(opening, (it for _, it in parts)), min_length), quirks)
    timed = None if container in _WITHOUT_CLOCK else clock.following_jumps(items, rate, quirks)
    blocks = clock.ignoring_jumps(items, quirks)
    return Stream(track.codec, rate, channels, blocks, quirks, timed, track.seconds)


def prepare_decoder(decoder: av.CodecContext) -> None:
    """One thread, and an error for damage that would otherwise be concealed."""
    decoder.thread_count = 1
    decoder.options = {"err_detect": "crccheck+explode"}


def _decode(
    window: Window, name: str, ends_cleanly: bool, sift: PacketFilter, codec_hint: str
) -> Generator[tuple[_Track, av.AudioFrame | Jump], None, None]:
    """Yield the track with each block of samples, and with each jump of the clock."""
    file = WindowFile(window)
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
            track = _Track(codec, container.duration and container.duration / av.time_base)
            packets = sift(_packets(container.demux(stream), ends_cleanly))
            frames: Iterator[av.AudioFrame]
            frames = chain.from_iterable(map(decoder.decode, chain(packets, [None])))
            if decoder.codec.canonical_name in ("mp2", "mp3"):
                frames = _at_decoders_rate(frames, decoder)
            if name in _MAX_GAP_SECONDS:
                is_pause = partial(matroska.is_intact, window) if name == "matroska" else None
                frames = _without_losses(frames, _MAX_GAP_SECONDS[name], is_pause)
            items: Iterable[av.AudioFrame | Jump] = frames
            if name not in _WITHOUT_CLOCK:
                origin = clock.other_tracks_start(container, stream)
                wobble = _MAX_GAP_SECONDS.get(name, _WOBBLE_SECONDS)
                items = clock.with_jumps(frames, origin, wobble, restarts=name == "ogg")
            for block in _gather(items):
                file.raise_if_failed()
                yield track, block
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


def _at_decoders_rate(
    frames: Iterable[av.AudioFrame], decoder: av.AudioCodecContext
) -> Iterator[av.AudioFrame]:
    """FFmpeg labels an MP3 frame with the rate of the frame before it."""
    for frame in frames:
        frame.sample_rate = decoder.sample_rate
        yield frame


def _without_losses(
    frames: Iterable[av.AudioFrame], max_gap: float, is_pause: Callable[[], bool] | None
) -> Iterator[av.AudioFrame]:
    """A gap means lost data, unless `is_pause` says that the file has none missing."""
    expected = math.inf
    for frame in frames:
        start = expected if (time := frame.time) is None else time
        if start - expected > max_gap:
            if is_pause is None or not is_pause():
                raise corrupt(f"{start - expected:.3f} s are missing after {expected:.3f} s")
            max_gap = math.inf
        expected = start + frame.samples / frame.sample_rate
        yield frame


def _gather(items: Iterable[av.AudioFrame | Jump]) -> Iterator[av.AudioFrame | Jump]:
    """Join frames of a few milliseconds into blocks, as each conversion has a fixed cost."""
    queue = av.AudioFifo()
    for item in items:
        if isinstance(item, float):
            if block := queue.read():
                yield block
            yield item
            continue
        item.pts = None
        try:
            queue.write(item)
        except ValueError:  # the format has changed
            if block := queue.read():
                yield block
            queue = av.AudioFifo()
            queue.write(item)
        if queue.samples >= BLOCK_FRAMES and (block := queue.read()):
            yield block
    if block := queue.read():
        yield block


def _arrays(items: Iterable[av.AudioFrame | Jump], min_length: int) -> Iterator[Block | Jump]:
    converters: dict[tuple[str, str, int], av.AudioResampler] = {}
    length = 0
    for item in items:
        if not isinstance(item, av.AudioFrame):
            yield item
            continue
        form, dtype = ("s16", "i2") if item.format.bits == 16 else ("flt", "f4")
        source = item.format.name, item.layout.name, item.sample_rate
        # One channel is interleaved as it is, and setting up a converter takes a millisecond.
        is_ready = item.layout.nb_channels == 1 and item.format.packed.name == form
        if not is_ready and source not in converters:
            # Only the garbage collector frees one. A forked worker would wait for its threads.
            converters[source] = av.AudioResampler(form, threads=1)
        for packed in [item] if is_ready else converters[source].resample(item):
            length += packed.samples
            # A view of the interleaved frame; `to_ndarray` would copy it.
            plane: Any = packed.planes[0]
            shape = packed.samples, packed.layout.nb_channels
            yield Block(item.sample_rate, np.ndarray(shape, dtype, plane))
    if length < min_length:
        raise truncated(f"{length:,} of {min_length:,} samples are there")
