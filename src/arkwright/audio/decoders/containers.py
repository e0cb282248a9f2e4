"""M4A, WMA, WebM, AIFF and bare AAC, which are left to FFmpeg.

FFmpeg takes the end of such a file for the end of the audio, so the size is checked here.
"""

from contextlib import ExitStack

from arkwright.audio.decoders import matroska
from arkwright.audio.decoders.ffmpeg import open_ffmpeg
from arkwright.audio.errors import truncated
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Stream
from arkwright.audio.window import Window

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_IS_BROADCAST = 1
# Some writers count the header twice.
_AIFF_HEADER_BYTES = 128
_MAX_BOXES = 1 << 20


def open_container(window: Window, resources: ExitStack, name: str) -> Stream:
    promised = _DECLARED_SIZES[name](window) if name in _DECLARED_SIZES else 0
    if promised > window.size + (_AIFF_HEADER_BYTES if name == "aiff" else 0):
        raise truncated(f"the header promises {promised:,} bytes, and there are {window.size:,}")
    quirks = {Quirk.SIZE_OVERSTATED} if promised > window.size else set()
    return open_ffmpeg(window, resources, name, quirks, ends_cleanly=name != "aiff")


def _mp4_size(window: Window) -> int:
    position = 0
    for _ in range(_MAX_BOXES):
        header = window.read(position, 16)
        size = int.from_bytes(header[:4], "big")
        if size == 1:
            size = int.from_bytes(header[8:], "big")
        if size < 8 or not header[4:8].islower():
            break
        position += size
    return position


def _asf_size(window: Window) -> int:
    header = window.read(0, min(int.from_bytes(window.read(16, 8), "little"), 1 << 20))
    _, _, properties = header.partition(_ASF_FILE_PROPERTIES)
    if len(properties) <= 72 or properties[72] & _ASF_IS_BROADCAST:
        return 0
    return int.from_bytes(properties[24:32], "little")


def _aiff_size(window: Window) -> int:
    size = int.from_bytes(window.read(4, 4), "big")
    # SoX, writing to a pipe, leaves a little under 2 GiB.
    return 8 + size if size < 0x7F000000 else 0


_DECLARED_SIZES = {
    "mov": _mp4_size,
    "asf": _asf_size,
    "matroska": matroska.declared_size,
    "aiff": _aiff_size,
}
