"""MP3 and MP2. The length is what the frames decode to; a header only helps to spot truncation."""

import re
from collections.abc import Iterator
from contextlib import ExitStack

import av

from arkwright.audio.decoders.clock import ignoring_jumps
from arkwright.audio.decoders.ffmpeg import open_ffmpeg
from arkwright.audio.decoders.tags import without_tags_between
from arkwright.audio.decoders.uniform import Block, uniform
from arkwright.audio.errors import corrupt, truncated
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Stream
from arkwright.audio.window import Window

# The summary in the first frame, when its flags say that it counts both frames and bytes.
_SUMMARY = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", re.DOTALL)
_MAX_TRAILER_BYTES = 4096
_MAX_FRAME_BYTES = 1729
_MPEG1, _LAYER2, _LAYER3 = 3, 2, 1
# By the version and layer bits of a frame's header; bit rates are in kbit/s.
_SAMPLE_RATES = {_MPEG1: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_MPEG1_BIT_RATES = {
    _LAYER2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    _LAYER3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_LATER_BIT_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_CONFIRMING_FRAMES = 4


def open_mp3(window: Window, resources: ExitStack, tag_bytes: int) -> Stream:
    """`tag_bytes` were taken off the file's ends."""
    quirks: set[Quirk] = set()
    part = _Part(window, tag_bytes, quirks)
    resources.callback(lambda: part.resources.close())

    def blocks() -> Iterator[Block]:
        nonlocal part
        while True:
            yield from (Block(part.stream.sample_rate, block) for block in part.stream.blocks)
            if part.rest is None:
                return
            quirks.add(Quirk.JOINED)
            part = _Part(part.rest, tag_bytes + window.size - part.rest.size, quirks)

    return part.stream._replace(blocks=ignoring_jumps(uniform(blocks(), quirks), quirks))


class _Part:
    """The frames up to the end, or up to the tags of another file that was joined on."""

    def __init__(self, window: Window, tag_bytes: int, quirks: set[Quirk]) -> None:
        self._window, self._quirks = window, quirks
        self.rest: Window | None = None
        summary = _SUMMARY.search(window.read(0, 56))
        promised = int.from_bytes(summary[1], "big") if summary else 0
        frame = frame_bytes(window.read(0, 3))
        # Encoders disagree on whether that count includes tags and the summary's own frame.
        if promised > window.size + tag_bytes + frame:
            promise = f"the header promises {promised:,} bytes"
            raise truncated(f"{promise}, and there are {window.size:,}")
        self._is_nearly_whole = 0 < promised - window.size <= frame
        self.resources = ExitStack()
        self.stream = open_ffmpeg(window, self.resources, "mp3", quirks, sift=self._whole_frames)

    def _whole_frames(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Padding or tags may follow the last frame, but no frame may be lost or cut."""
        position = None
        for packet in packets:
            position = position or packet.pos or 0
            data = bytes(packet)
            size = frame_bytes(data)
            if len(data) < size:
                if not self._is_nearly_whole:
                    raise truncated("the last MP3 frame is incomplete")
                self._quirks.add(Quirk.SIZE_OVERSTATED)
            elif size:
                yield packet
            elif next(packets, None) is not None or len(data.strip(b"\0")) > _MAX_TRAILER_BYTES:
                self.rest = self._after_tags(position)
                return
            position += len(data)

    def _after_tags(self, position: int) -> Window:
        rest = self._window.part(position)
        untagged = without_tags_between(rest)
        if untagged is None or not frame_bytes(untagged.read(0, 3)):
            raise corrupt("there are other bytes between its MP3 frames")
        return untagged


def frame_bytes(header: bytes) -> int:
    """The size of the frame that starts with `header`, or 0 if none does."""
    if len(header) < 3 or header[:2] < b"\xff\xe0":
        return 0
    version, layer = header[1] >> 3 & 3, header[1] >> 1 & 3
    bit_rate, rate, padding = (header[2] >> 4) - 1, header[2] >> 2 & 3, header[2] >> 1 & 1
    if version == 1 or layer not in _MPEG1_BIT_RATES or not 0 <= bit_rate < 14 or rate == 3:
        return 0
    bit_rates = _MPEG1_BIT_RATES[layer] if version == _MPEG1 else _LATER_BIT_RATES
    samples = 576 if layer == _LAYER3 and version != _MPEG1 else 1152
    return samples * bit_rates[bit_rate] * 125 // _SAMPLE_RATES[version][rate] + padding


def first_frame(window: Window) -> int | None:
    """Where the frames begin. Audio cut from a broadcast starts with the tail of one."""
    head = window.read(0, (_CONFIRMING_FRAMES + 1) * _MAX_FRAME_BYTES)
    if frame_bytes(head):
        return 0
    for start in range(1, min(_MAX_FRAME_BYTES, len(head))):
        position = start
        for _ in range(_CONFIRMING_FRAMES):
            size = frame_bytes(head[position : position + 3])
            if not size:
                break
            position += size
        else:
            return start
    return None
