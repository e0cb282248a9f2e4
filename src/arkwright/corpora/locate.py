"""From the audio path that a list gives to the file that it means."""

import os
import re
from functools import cache
from urllib.parse import unquote, urlsplit

from arkwright.audio.source import AudioSource
from arkwright.corpora.source import Source, parent
from arkwright.corpora.spelling import Spellings
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import split_offset
from arkwright.reasons import Reason

_RECIPE_DEPTH = 4
_WATCHED_MISSES = 1000
_PLACEHOLDER = re.compile(
    r"(?:\$\{?|\{)\w*(?:root|dir|folder|path|data)\w*\}?[/\\]+", re.IGNORECASE
)


class AudioLocator:
    """Finds relative paths from the working directory, the list's folder or one above that.

    Most paths are settled by their first folder, which is looked up once. Only where several
    bases hold that folder does it come down to the file's name.
    """

    def __init__(self, source: Source, manifest: str, root: str | None = None) -> None:
        self._source = source
        root = source.options.audio_root or root
        if source.options.audio_root and not source.exists(source.options.audio_root):
            raise ArkwrightError(f"{root}: no such folder (it is the `audio_root` of {manifest})")
        self._bases = [_as_prefix(root)] if root else _bases_around(manifest)
        self._tops: dict[str, list[str]] = {}
        self._holders: dict[str, list[str]] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._misses = 0
        self._spellings = Spellings(self._watch_inside)
        self._has_own_root = bool(source.options.audio_root)
        self._is_here = cache(self._has_folder)

    def audio(self, value: str, place: str) -> AudioSource:
        """The audio named by a path, or by `ARCHIVE:OFFSET`."""
        if not value:
            raise BadEntry("no audio file is named", Reason.NO_AUDIO)
        if value[-1] == "|":
            raise BadEntry("a command can stand for audio only in a Kaldi or Lhotse source")
        path, offset = split_offset(value) if value[-1].isdigit() else (value, 0)
        return AudioSource(self.path(path, place), offset)

    def command(self, command: str, place: str) -> AudioSource:
        if not self._source.options.allow_pipes:
            raise ArkwrightError(
                f"{place}: the audio is the output of a command ({command:.80}). If you trust "
                "this file, set `allow_pipes: true` on the source to run its commands"
            )
        if not command:
            raise BadEntry("the command is empty", Reason.NO_AUDIO)
        return AudioSource(command, is_command=True)

    def path(self, written: str, place: str) -> str:
        """The file, as seen from the working directory. A missing one gets its likeliest path."""
        path = portable_path(written)
        if path[:1] == "/":
            if self._has_own_root and not self._is_here(path.rpartition("/")[0] or "/"):
                return self._moved(path) or path
            return path
        if path[1:3] == ":/" and (moved := self._moved(path)):
            return moved
        if len(self._bases) == 1:
            return self._bases[0] + path
        folder, _, name = path.rpartition("/")
        top = folder.partition("/")[0]
        if top not in self._tops:
            # Where no base holds it, all its files are missing, and one guess is as good as any.
            self._tops[top] = (
                self._bases_holding(top, self._bases) or self._bases_fitting(top) or self._bases[:1]
            )
        bases = self._tops[top]
        if len(bases) > 1:
            bases = self._bases_holding(folder, bases) or bases
        if len(bases) == 1:
            return bases[0] + path
        found = [base + path for base in bases if name in self._names_in(base + folder)]
        if len(found) != 1:
            found = self._existing([base + path for base in bases])
        if not found:
            found = [base + path for base in self._bases_fitting(path) if base in bases]
        if len(found) > 1:
            raise ArkwrightError(
                f"{place}: '{written}' is ambiguous: it could be {found[0]} or {found[1]}. "
                "Set `audio_root` on the source to the folder that its paths start at"
            )
        return found[0] if found else bases[0] + path

    def _bases_fitting(self, path: str) -> list[str]:
        """Those that hold it under another spelling, which the plan then looks up."""
        fits = {fit: base for base in self._bases for fit in self._spellings.fits(base + path)}
        for fit in fits:
            self._source.watch(fit)
        return list(dict.fromkeys(fits[fit] for fit in _distinct(list(fits))))

    def _has_folder(self, folder: str) -> bool:
        if os.path.isdir(folder) or self._spellings.fits(folder):
            return True
        self._source.watch(folder)
        return False

    def _watch_inside(self, folder: str) -> None:
        # The folders above the list's change for many reasons.
        if folder.startswith(self._bases[0]) and folder != ".":
            self._source.watch(folder)

    def _moved(self, path: str) -> str | None:
        """The one file here that the end of another machine's path leads to."""
        parts = path.split("/")
        # A bare name says too little, unless the user has named its folder.
        tails = ["/".join(parts[at:]) for at in range(1, len(parts) - (not self._has_own_root))]
        found = self._existing([base + tail for base in self._bases for tail in tails])
        return found[0] if len(found) == 1 else None

    def _bases_holding(self, folder: str, bases: list[str]) -> list[str]:
        if not folder:
            return bases
        if folder not in self._holders:
            found = self._existing([base + folder for base in bases])
            self._holders[folder] = [path.removesuffix(folder) for path in found]
        return self._holders[folder]

    def _existing(self, paths: list[str]) -> list[str]:
        found = _distinct(paths)
        if not found and self._misses < _WATCHED_MISSES:
            # It may yet turn up at any of these.
            self._misses += 1
            for path in paths:
                self._source.watch(path)
        return found

    def _names_in(self, folder: str) -> frozenset[str]:
        # One listing stands in for many stats. It is not watched: the working directory and those
        # above it change for many reasons, and the audio files themselves are checked later.
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder or "."))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]


def portable_path(path: str) -> str:
    """A path as written on Windows, with `~` or `$data_root`, or as a file URL, made plain."""
    if "://" in path:
        if not path.startswith("file://"):
            raise BadEntry(f"the audio is at a URL ({path:.80}); download it and list the file")
        path = unquote(urlsplit(path).path)
    if "\\" in path and "/" not in path:
        path = path.replace("\\", "/")
    if not path.isprintable() and re.search("[\0\n\r]", path):
        raise BadEntry(f"the path {path!r:.80} holds a line break or a zero byte")
    if path.startswith(("~", "./", "$", "{")):
        if placeholder := _PLACEHOLDER.match(path):
            return path[placeholder.end() :]
        path = os.path.expanduser(path).removeprefix("./")
    return path


def _bases_around(manifest: str) -> list[str]:
    """What to put before a relative path: the list's folder first, as the likeliest."""
    here = os.getcwd()
    folders = [os.path.dirname(manifest) or ".", "."]
    real = os.path.dirname(os.path.realpath(manifest))
    for folder in (folders[0], real if os.path.isabs(manifest) else os.path.relpath(real)):
        folders.append(folder)
        for _ in range(_RECIPE_DEPTH):
            folder = parent(folder)
            # A list inside the project does not mean files outside it.
            if os.path.abspath(folder) == here:
                break
            folders.append(folder)
    return [_as_prefix(folder) for folder in _distinct(folders)]


def _as_prefix(folder: str) -> str:
    return "" if folder == "." else os.path.join(folder, "")


def _distinct(paths: list[str]) -> list[str]:
    """Those that exist, less any that is an earlier one by another name."""
    found: dict[tuple[int, int], str] = {}
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        found.setdefault((status.st_dev, status.st_ino), path)
    return list(found.values())
