"""The file that a path means on systems that ignore case and Unicode form, or take backslashes."""

import os
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Spellings:
    """Ask it only about paths that lead nowhere as they stand. `watch` gets the folders listed."""

    def __init__(self, watch: Callable[[str], Any]) -> None:
        self._watch = watch
        self._listings: dict[str, dict[str, list[str]]] = {}

    def fits(self, path: str) -> list[str]:
        """The path may also lack its audio suffix."""
        *folders, name = path.replace("\\", "/").split("/")
        found = [""]
        for folder in folders:
            found = [fit + "/" for above in found for fit in self._fits_in(above, folder)]
        return [fit for above in found for fit in self._fits_in(above, name)]

    def only_fit(self, path: str) -> str | None:
        fits = self.fits(path)
        return fits[0] if len(fits) == 1 and fits != [path] and os.path.isfile(fits[0]) else None

    def why_missing(self, path: str) -> str:
        near = " and ".join(fit for fit in self.fits(path)[:2] if fit != path)
        return f"{path}: no such file" + (f"; spelled nearly alike: {near}" if near else "")

    def _fits_in(self, folder: str, name: str) -> list[str]:
        if not name or os.path.lexists(folder + name):
            return [folder + name]
        if folder not in self._listings:
            self._watch(folder or ".")
            names = self._listings[folder] = {}
            with suppress(OSError, ValueError):
                for entry in sorted(os.listdir(folder or ".")):
                    names.setdefault(folded := _loose(entry), []).append(entry)
                    stem, suffix = split_suffix(folded)
                    if suffix in AUDIO_SUFFIXES and split_suffix(stem)[1] not in AUDIO_SUFFIXES:
                        names.setdefault(stem, []).append(entry)
        return [folder + entry for entry in self._listings[folder].get(_loose(name), ())]
