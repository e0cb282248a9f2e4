"""Compressed tars, whose members cannot be read in place until they are decompressed."""

from collections.abc import Callable
from pathlib import Path

from arkwright.corpora.fetch.unpack import ALLOWANCE_BYTES, MAX_GROWTH
from arkwright.errors import ArkwrightError
from arkwright.formats.decompression import decompress, is_damage

_BLOCK_BYTES = 1 << 20


def is_compressed(path: str) -> bool:
    """One that is named .tar is not opened, as every run asks this of every tar."""
    if path.endswith(".tar"):
        return False
    try:
        with open(path, "rb") as file:
            return decompress(file) is not file
    except OSError:  # the reader reports it
        return False


def write_plain(packed: Path, write: Callable[[bytes], object], name: str) -> None:
    """`name` is for messages."""
    limit, size = MAX_GROWTH * packed.stat().st_size + ALLOWANCE_BYTES, 0
    try:
        with packed.open("rb") as raw, decompress(raw) as file:
            while size <= limit and (block := file.read(_BLOCK_BYTES)):
                write(block)
                size += len(block)
    except Exception as error:
        if not is_damage(error):
            raise
        raise ArkwrightError(f"{name}: it is truncated or damaged ({error})") from None
    if size > limit:
        raise ArkwrightError(
            f"{name}: it grows beyond the limit of {limit:,} bytes; "
            "if you trust it, decompress it yourself"
        )
