"""Ogg: Opus, Vorbis and the rest."""

import struct
import zlib
from collections import deque
from contextlib import ExitStack
from itertools import pairwise
from typing import NamedTuple

from arkwright.audio.decoders.ffmpeg import open_ffmpeg
from arkwright.audio.decoders.tags import without_trailing_tags
from arkwright.audio.decoders.uniform import joined, resampled
from arkwright.audio.errors import corrupt, truncated
from arkwright.audio.limits import OPUS_SAMPLE_RATES
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Stream
from arkwright.audio.window import Window

_PAGE_HEADER = struct.Struct("<4sxBqIIIB")
_FIRST_PAGE, _LAST_PAGE = 2, 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# Writers end a page after a set time, or as libogg does, with the packet that passes 4 KiB.
_FULL_BYTES = range(4096, 4096 + 512)
_FEW_PACKETS = 5


class _Page(NamedTuple):
    time: int
    lacing: bytes
    """The sizes of its parts. A packet ends with a part of under 255 bytes."""


def open_ogg(window: Window, resources: ExitStack) -> Stream:
    quirks: set[Quirk] = set()
    edges = pairwise([*_check_pages(window, quirks), window.size])
    parts = (open_ffmpeg(window.part(a, b - a), resources, "ogg", quirks) for a, b in edges)
    stream = joined(parts, quirks)
    # FFmpeg gives Opus at 48 kHz; a recording made at a lower Opus rate returns to that rate.
    head = window.read(28, 16)
    rate = int.from_bytes(head[12:], "little")
    if head.startswith(b"OpusHead") and rate in OPUS_SAMPLE_RATES and rate != stream.sample_rate:
        assert stream.timed_blocks is not None
        change = stream.sample_rate, rate, stream.channels
        return stream._replace(
            sample_rate=rate,
            blocks=resampled(stream.blocks, *change),
            timed_blocks=resampled(stream.timed_blocks, *change),
        )
    return stream


def _check_pages(window: Window, quirks: set[Quirk]) -> list[int]:
    """FFmpeg skips a damaged page in silence, which would shift every later segment.

    Returns where each run of chained files of one format starts: FFmpeg reads only one run.
    """
    starts, form, is_opening = [0], b"", False
    next_page: dict[int, int] = {}
    position, end = 0, without_trailing_tags(window).size
    latest = deque([_Page(0, b"")] * 3, maxlen=3)
    while next_page or window.read(position, 4) == b"OggS":
        if position in (end, window.size) and not _more_was_coming(*latest):
            quirks.add(Quirk.NO_END_FLAG)
            break
        header = window.read(position, _PAGE_HEADER.size + 255)
        if len(header) < _PAGE_HEADER.size:
            raise truncated("the last Ogg page is missing")
        magic, flags, time, serial, number, checksum, parts = _PAGE_HEADER.unpack_from(header)
        lacing = header[_PAGE_HEADER.size :][:parts]
        size = _PAGE_HEADER.size + parts + sum(lacing)
        page = window.read(position, size)
        if magic == b"OggS" and len(page) < size:
            raise truncated("the last Ogg page is incomplete")
        if checksum != _checksum(page) or next_page.pop(serial, number) != number:
            raise corrupt(f"the Ogg page at byte {position:,} is damaged or missing")
        if not flags & _LAST_PAGE:
            next_page[serial] = number + 1
        if flags & _FIRST_PAGE and not is_opening:
            before, form = form, _format(page[_PAGE_HEADER.size + parts :])
            if position and form != before:
                starts.append(position)
        is_opening = bool(flags & _FIRST_PAGE)
        latest.append(_Page(time, lacing))
        position += size
    return starts


def _format(header: bytes) -> bytes:
    """The codec, with Opus's channels, or Vorbis's channels and rate."""
    fields = {b"OpusH": header[9:10], b"\x01vorb": header[11:16]}
    return header[:5] + fields.get(header[:5], b"")


def _more_was_coming(earlier: _Page, previous: _Page, last: _Page) -> bool:
    """Tell a cut between pages from a forgotten end flag: a whole file's last page is not full."""
    if last.lacing.endswith(b"\xff"):
        return True
    if len(last.lacing) - last.lacing.count(255) <= _FEW_PACKETS:
        return False  # such pages are always full
    usual = previous.time - earlier.time
    is_as_long = abs(last.time - previous.time - usual) < usual / 60
    is_as_large = sum(last.lacing) in _FULL_BYTES and sum(previous.lacing) in _FULL_BYTES
    return is_as_long or is_as_large or len(last.lacing) == 255


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with every bit mirrored and nothing inverted."""
    blanked = page[:22] + bytes(4) + page[26:]
    mirrored = zlib.crc32(blanked.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED), "big")
