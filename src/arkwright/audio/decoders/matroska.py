"""The structure of Matroska and WebM, which tells a pause in the recording from lost data."""

from arkwright.audio.window import Window

_SEGMENT = bytes.fromhex("18538067")
# Segment, Cluster and BlockGroup, whose children are walked.
_PARENTS = {_SEGMENT, *map(bytes.fromhex, ("1f43b675", "a0"))}
# The file's header, and whatever else those three may hold.
_CHILDREN = {
    bytes.fromhex(name)
    for name in (
        *("1a45dfa3", "114d9b74", "1549a966", "1654ae6b", "1c53bb6b", "1941a469", "1043a770"),
        *("1254c367", "ec", "bf", "e7", "5854", "a7", "ab", "a3", "a1", "75a1", "9b", "fa", "fb"),
        *("a4", "75a2"),
    )
}


def declared_size(window: Window) -> int:
    before, _, after = window.read(0, 128).partition(_SEGMENT)
    if not after or not after[0]:
        return 0
    width, size = _size(after)
    return 0 if size is None else len(before) + len(_SEGMENT) + width + size


def is_intact(window: Window) -> bool:
    """Whether each element begins where the one before it ends."""
    position, end = 0, declared_size(window) or window.size
    while position < end:
        header = window.read(position, 12)
        name = header[: 9 - header[0].bit_length()]
        rest = header[len(name) :]
        if not rest:
            break
        width, size = _size(rest)
        position += len(name) + width
        if name not in _PARENTS:
            if name not in _CHILDREN or size is None or not rest[0]:
                return False
            position += size
    return position <= end


def _size(data: bytes) -> tuple[int, int | None]:
    """The first set bit gives the number's width; all ones after it mean "unknown"."""
    width = 9 - data[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(data[:width], "big") & unknown
    return width, None if size == unknown else size
