"""MP3 and MP2. The length is what the frames decode to; a header only helps to spot truncation."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache

import av

from arkwright.audio.decoders.ffmpeg import open_ffmpeg
from arkwright.audio.decoders.tags import without_tags_between
from arkwright.audio.decoders.uniform import joined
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

    def parts() -> Iterator[Stream]:
        part: _Part | None = _Part(window, tag_bytes, quirks)
        while part is not None:
            yield open_ffmpeg(part.window, resources, "mp3", quirks, sift=part.whole_frames)
            part = part.following

    return joined(parts(), quirks)


class _Part:
    """The frames up to the end, or up to the tags of another file that was joined on."""

    def __init__(self, window: Window, tag_bytes: int, quirks: set[Quirk]) -> None:
        self.window, self._tag_bytes, self._quirks = window, tag_bytes, quirks
        self.following: _Part | None = None
        summary = _SUMMARY.search(window.read(0, 56))
        self._promised = int.from_bytes(summary[1], "big") if summary else 0
        self._frame = frame_bytes(window.read(0, 3))
        self._check_size(window.size)

    def whole_frames(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Padding or tags may follow the last frame, but no frame may be lost or cut."""
        position = None
        for packet in packets:
            position = position or packet.pos or 0
            data = bytes(packet)
            size = frame_bytes(data[:3])
            if len(data) < size:
                if not 0 < self._promised - self.window.size <= self._frame:
                    raise truncated("the last MP3 frame is incomplete")
                self._quirks.add(Quirk.SIZE_OVERSTATED)
            elif size:
                yield packet
            elif next(packets, None) is not None or len(data.strip(b"\0")) > _MAX_TRAILER_BYTES:
                self.following = self._part_after(position)
                return
            position += len(data)

    def _part_after(self, position: int) -> "_Part":
        rest = without_tags_between(self.window.part(position))
        if rest is None or not frame_bytes(rest.read(0, 3)):
            raise corrupt("there are other bytes between its MP3 frames")
        self._check_size(position)
        return _Part(rest, self.window.size - position - rest.size, self._quirks)

    def _check_size(self, size: int) -> None:
        # Encoders disagree on whether the count includes tags and the summary's own frame.
        if self._promised > size + self._tag_bytes + self._frame:
            raise truncated(f"the header promises {self._promised:,} bytes, and there are {size:,}")


@lru_cache(maxsize=1024)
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
    if frame_bytes(head[:3]):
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
