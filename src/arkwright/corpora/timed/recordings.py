"""The recordings of a source, and which of them an annotation file means."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix
from arkwright.errors import ArkwrightError

logger = logging.getLogger(__name__)
Parts = tuple[str, ...]
"""The folders that lead to a file."""

_BEST_FIRST = ("wav", "flac", "sph", "aiff", "aif", "opus", "ogg", "m4a", "mp3", "aac")
_QUALIFIER = re.compile(
    r"[a-z]{2,3}(?:[-_][a-z0-9]+)*|forced|default|auto|words|transcript", re.IGNORECASE
)
_MAX_QUALIFIERS = 3
_MAX_NAMED = 8


class Recording(NamedTuple):
    path: str
    parts: Parts
    stem: str


def names_meant(stem: str) -> Iterator[str]:
    """`talk.mp4.en`, then `talk.mp4`, then `talk`."""
    yield stem
    for _ in range(_MAX_QUALIFIERS):
        stem, last = split_suffix(stem)
        if last not in AUDIO_SUFFIXES and not _QUALIFIER.fullmatch(last):
            return
        yield stem


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Recordings:
    def __init__(self, found: Iterable[Recording]) -> None:
        forms: dict[tuple[Parts, str], list[Recording]] = {}
        for it in found:
            forms.setdefault((it.parts, it.stem), []).append(it)
        self.all = [min(its, key=_rank) for its in forms.values()]
        self._twice = [its for its in forms.values() if len(its) > 1]
        self._by_name: dict[str, list[Recording]] = {}
        self._beside: dict[tuple[str, Parts], list[Recording]] = {}
        self._parallel: dict[tuple[str, Parts, Parts], list[Recording]] = {}
        self._above: set[Parts] = set()
        self._folders = {it.parts for it in self.all}
        for it in self.all:
            name, parts = folded(it.stem), it.parts
            self._by_name.setdefault(name, []).append(it)
            self._beside.setdefault((name, parts), []).append(it)
            for depth in range(len(parts) + 1):
                self._above.add(parts[:depth])
                for tail in {parts[depth:], parts[depth + 1 :]}:
                    self._parallel.setdefault((name, parts[:depth], tail), []).append(it)

    def report(self) -> None:
        if self._twice:
            best, *_, worst = sorted(self._twice[0], key=_rank)
            logger.warning(
                f"{best.path}: is read in place of {worst.path}. Recordings that are there in "
                f"several formats: {len(self._twice):,}."
            )

    def meant(
        self, path: str, parts: Parts, names: Iterable[str], is_stated: bool = False
    ) -> Recording | None:
        """The one that the file at `path` describes. `names` are tried in order.

        A name that `is_stated` in the file, not just the file's own, is looked for more widely.
        """
        for name in names:
            found = self._beside.get((folded(name), parts)) or self._apart(name, parts, is_stated)
            found = [it for it in found if it.stem == name] or found
            if len(found) > 1:
                raise ArkwrightError(
                    f"{path}: fits {len(found)} recordings: "
                    f"{', '.join(it.path for it in found[:_MAX_NAMED])}. Name the folder that "
                    "holds the right one in the source's `audio_root`"
                )
            if found:
                return found[0]
        return None

    def _apart(self, name: str, parts: Parts, is_stated: bool) -> list[Recording]:
        """A parallel folder holds no recordings: `bob/1.srt` is not for `ann/1.wav`."""
        if parts in self._folders and not is_stated:
            return []
        name = folded(name)
        depth = max((n for n in range(len(parts) + 1) if parts[:n] in self._above), default=0)
        base, tail = parts[:depth], parts[depth + 1 :]
        if alike := self._parallel.get((name, base, tail)):
            return alike
        below = [it for it in self._by_name.get(name, ()) if it.parts[:depth] == base]
        return [it for it in below if is_stated or _end_alike(it.parts[depth + 1 :], tail)]


def _end_alike(first: Parts, second: Parts) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _rank(recording: Recording) -> tuple[int, str]:
    suffix = split_suffix(os.path.basename(recording.path))[1]
    return (*_BEST_FIRST, suffix).index(suffix), recording.path
