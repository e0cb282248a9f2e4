"""A source being read: its options, and the only way readers touch the file system."""

import os
from collections.abc import Callable, Iterator

from arkwright.corpora.options import SourceOptions
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import KeyedInStep, load_keyed, read_keyed
from arkwright.formats.textfile import read_lines

_WRAPPING_DEPTH = 3
_LITTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found")


class Source:
    """Everything that is read, listed or looked for through this class is reported to `watch`."""

    def __init__(
        self,
        options: SourceOptions,
        watch: Callable[[str], None],
        plain_tar: Callable[[str], str] = str,
    ) -> None:
        if options.path is None:
            raise ArkwrightError(f"{options.archive}: must be unpacked before it is read")
        self.options = options
        self.watch = watch
        self.plain_tar = plain_tar
        """Where a tar's members can be read in place: itself, or its decompressed copy."""
        self.path = options.path.rstrip("/") or "/"
        self.wants_transcripts = options.transcripts is not False
        self.has_transcripts = bool(options.transcripts)
        """A reader sets this on meeting a transcript that it cannot match with any audio."""
        if not self.exists(self.path):
            raise ArkwrightError(f"{self.path}: no such file or folder")

    def exists(self, path: str) -> bool:
        self.watch(path)
        return os.path.exists(path)

    def lines(self, path: str) -> Iterator[tuple[int, str]]:
        self.watch(path)
        return read_lines(path, self.options.encoding)

    def keyed(self, path: str) -> Iterator[tuple[int, str, str]]:
        self.watch(path)
        return read_keyed(path, self.options.encoding)

    def table(self, path: str) -> dict[str, str]:
        self.watch(path)
        return load_keyed(path, self.options.encoding)

    def table_in_step(self, path: str | None) -> KeyedInStep:
        if path:
            self.watch(path)
        return KeyedInStep(path, self.options.encoding)

    def listing(self, folder: str) -> tuple[list[str], list[str]]:
        self.watch(folder)
        return list_folder(folder)

    def walk(self, top: str) -> Iterator[tuple[str, tuple[str, ...], list[str]]]:
        self.watch(top)
        return walk(top, self.listing)

    def find(
        self,
        wanted: Callable[[str], bool],
        description: str,
        second_best: Callable[[str], bool] | None = None,
    ) -> str:
        """`path` if it is a file; else the one wanted file in it, or in a folder that it wraps."""
        if not os.path.isdir(self.path):
            return self.path
        level = [self.path]
        for _ in range(_WRAPPING_DEPTH + 1):
            found, below = list[str](), list[str]()
            for folder in level:
                folders, files = self.listing(folder)
                found += (os.path.join(folder, name) for name in files if wanted(name))
                below += (os.path.join(folder, name) for name in folders)
            if len(found) == 1:
                return found[0]
            if found:
                names = ", ".join(os.path.relpath(path, self.path) for path in found[:8])
                raise ArkwrightError(
                    f"{self.path}: holds more than one {description} ({names}); "
                    "make `path` lead to one of them"
                )
            level = below
        if second_best:
            return self.find(second_best, description)
        raise ArkwrightError(f"{self.path}: holds no {description}")

    def look_above(self, folder: str, name: str, levels: int) -> str | None:
        """The nearest file of this name in `folder` or up to `levels` above it."""
        for _ in range(levels + 1):
            if self.exists(path := os.path.normpath(os.path.join(folder, name))):
                return path
            folder = parent(folder)
        return None


def parent(folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.pardir))


def folder_name(folder: str) -> str:
    """The last part of a path, also where it is written as `.` or `..`."""
    return os.path.basename(os.path.abspath(folder))


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """The sorted names of a folder's subfolders and files, less hidden ones and system litter."""
    folders, files = list[str](), list[str]()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in _LITTER:
                    # Unlike DirEntry.is_dir, os.path.isdir bears a link that points at itself.
                    is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                    (folders if is_folder else files).append(entry.name)
    except NotADirectoryError:
        raise ArkwrightError(f"{folder}: is a file, where a folder is needed") from None
    except PermissionError:
        raise ArkwrightError(f"{folder}: no permission to list it") from None
    return sorted(folders), sorted(files)


def walk(
    top: str, listing: Callable[[str], tuple[list[str], list[str]]] = list_folder
) -> Iterator[tuple[str, tuple[str, ...], list[str]]]:
    """Each folder from `top` down, the names that lead to it, and its files. Links are followed."""
    stack: list[tuple[str, tuple[str, ...], tuple[tuple[int, int], ...]]] = [(top, (), ())]
    while stack:
        folder, parts, above = stack.pop()
        status = os.stat(folder)
        identity = (status.st_dev, status.st_ino)
        if identity in above:
            continue
        folders, files = listing(folder)
        yield folder, parts, files
        for name in reversed(folders):
            stack.append((os.path.join(folder, name), (*parts, name), (*above, identity)))
