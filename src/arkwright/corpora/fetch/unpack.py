"""Unpacking an archive into a folder, all or nothing, and never outside it."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tarfile import TarInfo
from typing import IO

from arkwright.atomic import is_abandoned, partial_path, remove
from arkwright.corpora.fetch.archive_members import BadArchive, NoArchive, open_members
from arkwright.corpora.names import ARCHIVE_SUFFIXES
from arkwright.errors import ArkwrightError
from arkwright.progress import progress

# An archive may unpack to this many times its size, plus the allowance. Audio grows about twofold.
MAX_GROWTH = 100
ALLOWANCE_BYTES = 256 << 20
# What an entry is taken to cost on disk, so that a flood of empty files meets the limit too.
_ENTRY_BYTES = 4096
_MAX_DEPTH = 100
_COPY_BYTES = 1 << 20
_BAD_NAME = {errno.ENAMETOOLONG, errno.EILSEQ, errno.ELOOP}
_CLASH = {errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY}

# The names in each folder, by its path from the top.
Contents = dict[str, list[str]]


def unpack(
    archive: Path, folder: Path, nested: bool = False, time_ns: int | None = None
) -> Contents:
    """Give `folder` the members of a tar or zip archive that it lacks; what it holds is kept.

    With `nested`, archives among the members are unpacked where they lie, and removed.
    With `time_ns`, that is the time of every file.
    """
    if not archive.is_file() or not os.access(archive, os.R_OK):
        raise ArkwrightError(f"{archive}: there is no readable file of this name")
    if folder.exists():
        folder = folder.resolve()  # it may be a link to another disk, which no rename reaches
    elif folder.is_symlink():
        folder.unlink()
    _remove_leftovers(folder)
    with partial_path(folder) as partial:
        partial.mkdir()
        tree = _Tree(partial, max_unpacked_bytes(archive))
        place = str(archive)
        try:
            # As with tar, a later member replaces an earlier one of the same name.
            inner = tree.extract(archive, partial, may_replace=True)
            for path in inner if nested else ():
                place = f"{archive}, member {str(path.relative_to(partial))!r}"
                with suppress(NoArchive):
                    tree.extract(path, path.parent, may_replace=False)
                    path.unlink()
            place = str(archive)
            tree.make_symlinks()
        except BadArchive as error:
            raise ArkwrightError(f"{place}: {error}") from None
        if time_ns is not None:
            for path in partial.rglob("*"):
                os.utime(path, ns=(time.time_ns(), time_ns), follow_symlinks=False)
        contents = {
            os.path.relpath(path, partial): sorted(folders + files)
            for path, folders, files in os.walk(partial)
        }
        _move_missing(partial, folder)
        remove(partial)
    return contents


def max_unpacked_bytes(archive: str | Path) -> int:
    return MAX_GROWTH * os.path.getsize(archive) + ALLOWANCE_BYTES


def _move_missing(new: Path, old: Path) -> None:
    if not os.path.lexists(old):
        os.rename(new, old)
    elif new.is_dir() and not new.is_symlink() and old.is_dir():
        for name in os.listdir(new):
            _move_missing(new / name, old / name)


def _remove_leftovers(folder: Path) -> None:
    """A killed run leaves a partial folder, which may be as large as the corpus."""
    for path in folder.parent.glob(".*.partial"):
        if f".{folder.name}." in path.name and is_abandoned(path.name):
            remove(path)


class _Tree:
    """The folder being filled. Symbolic links come last, so nothing is written through one."""

    def __init__(self, root: Path, max_bytes: int) -> None:
        self._root, self._max_bytes = root, max_bytes
        self._bytes = 0
        self._symlinks: dict[Path, TarInfo] = {}

    def extract(self, archive: Path, folder: Path, may_replace: bool) -> list[Path]:
        """Return the files whose names are those of archives."""
        archives = set()
        with open_members(archive, self._max_bytes) as members:
            for member, content in progress(members, "archive members"):
                path = inside(folder, member.name)
                with _name_errors_reported(member):
                    if may_replace or not path.is_file():
                        self._add(member, content, path, folder)
                    elif not _same_content(content, path):
                        raise BadArchive(f"{member.name!r} would replace a different file")
                if member.name.lower().endswith(ARCHIVE_SUFFIXES):
                    archives.add(path)
        return sorted(filter(Path.is_file, archives))

    def make_symlinks(self) -> None:
        for path, member in self._symlinks.items():
            with _name_errors_reported(member):
                os.symlink(_system_name(member.linkname), path)
        # Checked once all exist, as one link can change where another leads.
        for path, member in self._symlinks.items():
            if not _stays_inside(path, self._root):
                target = member.linkname
                raise BadArchive(f"{member.name!r} links outside the folder, to {target!r}")

    def _add(self, member: TarInfo, content: IO[bytes] | None, path: Path, folder: Path) -> None:
        if not (member.isfile() or member.isdir() or member.issym() or member.islnk()):
            raise BadArchive(f"{member.name!r} is a device or a pipe")
        self._spend(_ENTRY_BYTES + max(member.size, 0))
        self._make_folder(path if member.isdir() else path.parent)
        if member.isdir():
            return
        link = member.linkname
        source = inside(folder, link) if member.islnk() else None
        if source is not None and not source.is_file():
            raise BadArchive(f"{member.name!r} links to {link!r}, which is not a member")
        if source == path:
            return
        path.unlink(missing_ok=True)
        self._symlinks.pop(path, None)
        if content is not None:
            with path.open("xb") as file:
                shutil.copyfileobj(content, file, _COPY_BYTES)
            with suppress(OverflowError, ValueError):
                os.utime(path, (member.mtime, member.mtime))
        elif source is not None:
            os.link(source, path)
        elif link and "\0" not in link:
            self._symlinks[path] = member
        else:
            raise BadArchive(f"{member.name!r} links to {link!r}, which is not a name")

    def _make_folder(self, path: Path) -> None:
        if not path.is_dir():
            self._make_folder(path.parent)
            self._spend(_ENTRY_BYTES)
            path.mkdir()

    def _spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._max_bytes:
            raise BadArchive(
                f"it grows beyond the limit of {self._max_bytes:,} bytes; "
                "if you trust it, unpack it yourself and give the folder as `path`"
            )


def _same_content(content: IO[bytes] | None, path: Path) -> bool:
    if content is None:
        return False
    with path.open("rb") as file:
        while block := file.read(_COPY_BYTES):
            if block != content.read(len(block)):
                return False
    return not content.read(1)


def inside(folder: Path, name: str) -> Path:
    parts = _system_name(name).split("/")
    if name.startswith("/") or ".." in parts:
        raise BadArchive(f"{name!r} would lie outside the folder")
    if "\0" in name or len(parts) > _MAX_DEPTH:
        raise BadArchive(f"{name[:200]!r} cannot be a file's name")
    return folder.joinpath(*parts)


def _system_name(name: str) -> str:
    """Names are stored as UTF-8, whatever the locale."""
    return os.fsdecode(name.encode(errors="surrogateescape"))


def _stays_inside(link: Path, root: Path) -> bool:
    """Follow `link` a step at a time. Leaving `root` counts even if the path comes back."""
    here = list(link.parent.relative_to(root).parts)
    ahead, followed = [link.name], 0
    while ahead:
        step = ahead.pop()
        path = root.joinpath(*here, step)
        if step == "..":
            if not here:
                return False
            here.pop()
        elif os.path.islink(path):
            target, followed = path.readlink(), followed + 1
            if target.is_absolute() or followed > _MAX_DEPTH:
                return False
            ahead.extend(reversed(target.parts))
        else:
            here.append(step)
    return True


@contextmanager
def _name_errors_reported(member: TarInfo) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _CLASH:
            raise BadArchive(f"{member.name!r} clashes with a file or folder before it") from None
        if error.errno in _BAD_NAME:
            raise BadArchive(f"{member.name[:200]!r}: {error.strerror}") from None
        raise
