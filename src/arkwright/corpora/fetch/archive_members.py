"""The members of tar and zip archives, as tarfile has them. The content tells the format."""

import calendar
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from arkwright.formats.decompression import decompress, is_damage

Members = Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]
"""Each member, and a file's content, which is valid until the next member is taken."""

_BLOCK_BYTES = 1 << 20
_MAX_LINK_BYTES = 4096
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_ZIP_TYPES = {
    stat.S_IFDIR: tarfile.DIRTYPE,
    stat.S_IFLNK: tarfile.SYMTYPE,
    stat.S_IFCHR: tarfile.CHRTYPE,
    stat.S_IFBLK: tarfile.BLKTYPE,
}


class BadArchive(Exception):
    """What is wrong with an archive, for the caller to add its name to."""


class NoArchive(BadArchive):
    """A file of another kind, whatever its name says."""


@contextmanager
def open_members(path: Path, max_bytes: int) -> Iterator[Members]:
    """Damage found while the members or their contents are read raises BadArchive."""
    try:
        with path.open("rb") as packed, decompress(packed) as file:
            head = file.read(tarfile.BLOCKSIZE)
            file.seek(0)
            if _is_tar(head):
                yield _tar_members(file, max_bytes)
            elif head.startswith(_ZIP_SIGNATURES):
                yield _zip_members(file)
            else:
                known = "a zip or a tar archive (plain, gz, bz2, xz or zst)"
                raise NoArchive(f"it is not {known}: it begins {head[:16]!r}")
    except NotImplementedError as error:
        raise BadArchive(f"it cannot be read here ({error}); unpack it with another tool") from None
    except Exception as error:
        if isinstance(error, BadArchive) or not is_damage(error):
            raise
        raise BadArchive(f"it is truncated or damaged ({error})") from None


def _is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


class _Metered:
    """Bounds what tarfile reads for itself: it takes extended headers into memory whole."""

    def __init__(self, file: IO[bytes], max_bytes: int) -> None:
        self._file, self._max_bytes = file, max_bytes
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self.latest = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 4 * _BLOCK_BYTES:
            raise BadArchive(f"it has a header of {size:,} bytes")
        if self.tell() > self._max_bytes:
            raise BadArchive(f"it grows beyond the limit of {self._max_bytes:,} bytes")
        self.latest = self._file.read(size)
        return self.latest


def _tar_members(file: IO[bytes], max_bytes: int) -> Members:
    metered: Any = _Metered(file, max_bytes)
    with tarfile.open(fileobj=metered, mode="r:", encoding="utf-8") as tar:
        while info := tar.next():
            yield info, tar.extractfile(info) if info.isfile() else None
            # tarfile would remember every member of an archive with millions.
            tar.members.clear()  # type: ignore[attr-defined]
    # tarfile takes a damaged or missing header for the end, which is really all zeros.
    if metered.latest != bytes(tarfile.BLOCKSIZE):
        raise EOFError("a member's header or the end mark is missing")
    # Reading on also makes the decompressor check its checksum.
    while block := metered.read(_BLOCK_BYTES):
        if block.strip(b"\0"):
            raise tarfile.ReadError("more data follows the end mark")


def _zip_members(file: IO[bytes]) -> Members:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            member = tarfile.TarInfo(name := _zip_name(info))
            if info.flag_bits & _ZIP_ENCRYPTED:
                raise BadArchive(f"{name!r} is encrypted; unpack the archive with its password")
            if info.header_offset < 0:
                raise zipfile.BadZipFile("its start is missing")
            # Zip times have no zone; reading them as UTC gives the same result everywhere.
            year, month, *rest = info.date_time
            member.mtime = calendar.timegm((year, min(max(month, 1), 12), *rest))
            mode = stat.S_IFDIR if name.endswith("/") else stat.S_IFMT(info.external_attr >> 16)
            member.type, member.size = _ZIP_TYPES.get(mode, tarfile.REGTYPE), info.file_size
            with archive.open(info) as content:
                if member.issym():
                    member.linkname = content.read(_MAX_LINK_BYTES).decode()
                yield member, content if member.isfile() else None


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 without saying so, and some on Windows write backslashes."""
    name = info.filename
    if not info.flag_bits & _ZIP_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")
