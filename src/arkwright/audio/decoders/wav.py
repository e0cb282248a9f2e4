"""WAV, with its big-endian and 64-bit forms.

The header is read here because no library tells a file written to a pipe from a truncated one.
"""

import struct
from contextlib import ExitStack

from arkwright.audio.decoders.pcm import WIDTHS, open_pcm
from arkwright.audio.errors import AudioError, corrupt, truncated
from arkwright.audio.quirks import Quirk
from arkwright.audio.recording import Recording, check_format, is_nearly_whole
from arkwright.audio.window import Window

_EXTENSIBLE = 0xFFFE
_BY_TAG = {1: "PCM_U8 PCM_16 PCM_24 PCM_32", 3: "FLOAT DOUBLE", 6: "ALAW", 7: "ULAW"}
_ENCODINGS = {(tag, WIDTHS[name]): name for tag, names in _BY_TAG.items() for name in names.split()}
_MAX_CHUNKS = 1000


def open_wav(window: Window, resources: ExitStack, known_complete: bool) -> Recording:
    """`known_complete` says that no bytes are missing, whatever the header claims."""
    magic = window.read(0, 4)
    codec = "wav" if magic.startswith(b"RIF") else "rf64"
    order = ">" if magic == b"RIFX" else "<"
    description, start, size = _find_chunks(window, order)
    data = window.part(start, size)
    tag, channels, rate, byte_rate, frame_bytes, bits = struct.unpack_from(
        order + "HHIIHH", description
    )
    check_format(rate, channels)
    quirks = set()
    if size is not None and size > data.size and not known_complete:
        if not is_nearly_whole(size, data.size, start, min(byte_rate, rate * frame_bytes)):
            promise = f"the header promises {size:,} bytes of samples"
            raise truncated(f"{promise}, and {data.size:,} follow")
        quirks.add(Quirk.SIZE_OVERSTATED)
    if tag == _EXTENSIBLE and len(description) >= 28:
        # Big-endian writers disagree on which half of the field holds it.
        tag = max(struct.unpack_from(order + "HH", description, 24))
    width = (bits + 7) // 8
    encoding = _ENCODINGS.get((tag, width))
    # Samples narrower than their slots have several layouts, which FFmpeg knows.
    if encoding is None or frame_bytes > width * channels > 2 * channels:
        from arkwright.audio.decoders.ffmpeg import open_ffmpeg

        # SoX counts the chunk's pad byte, which FFmpeg would take for a broken block.
        padding = 1 if frame_bytes and data.size % frame_bytes == 1 else 0
        unpadded = window.part(0, start + data.size - padding)
        hint = f"WAV format {tag:#06x} with {bits} bits"
        return open_ffmpeg(unpadded, resources, "wav", quirks, ends_cleanly=False, codec_hint=hint)
    return open_pcm(data, codec, rate, channels, encoding, order == ">", quirks)


def _find_chunks(window: Window, order: str) -> tuple[bytes, int, int | None]:
    """The format chunk, where the samples start, and their size if the writer knew it."""
    description, long_size, position = b"", None, 12
    for _ in range(_MAX_CHUNKS):
        if position + 8 > window.size:
            raise truncated("the WAV file ends before its samples begin")
        name, size = struct.unpack(order + "4sI", window.view(position, 8))
        position += 8
        if name == b"fmt ":
            description = window.read(position, min(size, 40))
        elif name == b"ds64":
            long_size = int.from_bytes(window.view(position + 8, 8), "little")
        elif name == b"data":
            if len(description) < 16:
                raise corrupt("the WAV header does not describe its samples")
            if long_size is not None:
                return description, position, long_size or None
            known = not _is_placeholder(window, order, position, size)
            return description, position, size if known else None
        position += size + size % 2
    raise AudioError(f"no samples among the first {_MAX_CHUNKS:,} chunks of the WAV file")


def _is_placeholder(window: Window, order: str, start: int, size: int) -> bool:
    """Writers that cannot seek back leave 0, or a size near 2 or 4 GiB."""
    declared_end = struct.unpack(order + "I", window.view(4, 4))[0] + 8
    if size == 0:
        # A file that is really empty may still have tags after its samples.
        return not (start < declared_end == window.size and window.read(start, 4).isalpha())
    # The sizes of a file over 4 GiB have wrapped around.
    if window.size > 1 << 32:
        return True
    near_limit = 0x7FFE0000 <= size <= 0x80000000 or size >= 0xFFFE0000
    return near_limit and declared_end != window.size
