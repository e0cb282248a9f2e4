"""The one place that undoes gzip, bzip2, xz and zstd."""

from typing import Any


def decompress(file: Any) -> Any:
    """What a buffered binary file holds: the file itself, if it is not compressed."""
    # xopen would take a key that begins "BZh" for bzip2, the one format whose head is ASCII.
    if (head := file.peek(10))[:3].isascii() and head[4:10] != b"1AY&SY":
        return file
    from xopen import xopen

    # Without a name xopen goes by the content. Browsers unpack a .gz and leave it its name.
    file.raw.name = ""
    return xopen(file, "rb", threads=0)


def is_damage(error: Exception) -> bool:
    """Each decompressor has errors of its own. Those of the machine have a number."""
    return not isinstance(error, MemoryError) and getattr(error, "errno", None) is None
