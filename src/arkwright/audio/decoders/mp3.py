"""MP3 and MP2. The length is what the frames decode to; a header only helps to spot truncation."""

import re
from collections.abc import Iterator
from contextlib import ExitStack

import av

from arkwright.audio.decoders.ffmpeg import open_ffmpeg
from arkwright.audio.decoders.mp3_clip import decode_plain_clip
from arkwright.audio.decoders.mp3_frames import frame_bytes
from arkwright.audio.decoders.tags import without_tags_between
from arkwright.audio.decoders.uniform import joined
from arkwright.audio.errors import corrupt, truncated
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Stream
from arkwright.audio.window import Window

# The summary in the first frame, when its flags say that it counts both frames and bytes.
_SUMMARY = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", re.DOTALL)
_MAX_TRAILER_BYTES = 4096


def open_mp3(window: Window, resources: ExitStack, tag_bytes: int) -> Stream:
    """`tag_bytes` were taken off the file's ends."""
    if clip := decode_plain_clip(window):
        return clip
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
