"""Which files of a folder tree are recordings. Only those of an unknown suffix are opened."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

from arkwright.audio.source import AudioSource
from arkwright.corpora.names import AUDIO_SUFFIXES, RARER_SUFFIXES, split_suffix
from arkwright.corpora.source import Source

logger = logging.getLogger(__name__)
_NEVER_OPENED = frozenset({
    "ark", "bak", "crdownload", "csv", "docx", "eaf", "gif", "gz", "html", "jpeg", "jpg", "json",
    "jsonl", "lab", "log", "md", "npy", "npz", "old", "orig", "parquet", "part", "pdf", "phn",
    "pkl", "png", "pt", "py", "scp", "sh", "srt", "tar", "textgrid", "tgz", "tmp", "tsv", "txt",
    "vtt", "wrd", "xlsx", "xml", "yaml", "yml", "zip",
})  # fmt: skip
_MAX_FAILURES = 20
"""After so many, a suffix of which no file has decoded is given up."""
_MAX_NAMED = 12


class MediaFinder:
    """Picks the recordings from each folder, and counts the files that it leaves."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._skipped = Counter[str]()
        self._decoded = set[str]()

    def recordings(self, folder: str, names: list[str]) -> list[tuple[str, str]]:
        """The stem and path of each."""
        prefix = os.path.join(folder, "")
        found, doubtful = [], []
        for name in names:
            stem, suffix = split_suffix(name)
            if suffix in AUDIO_SUFFIXES and suffix not in RARER_SUFFIXES:
                found.append((stem, prefix + name))
            elif suffix not in ("txt", "lab"):
                doubtful.append((stem, suffix, prefix + name))
        # A video beside the audio that was taken from it, or `a.wav~`, is no second utterance.
        taken = {it for stem, path in found for it in (stem, path)} if doubtful else set()
        for stem, suffix, path in doubtful:
            is_copy = stem in taken or prefix + stem in taken
            if not is_copy and (suffix in RARER_SUFFIXES or self._decodes(suffix, path)):
                # In `take.001`, the number is part of the name.
                found.append((path[len(prefix) :] if suffix.isdigit() else stem, path))
            else:
                self._skipped[suffix] += 1
        return found

    def walk(self, top: str) -> Iterator[tuple[str, list[str], list[tuple[str, str]]]]:
        """Each folder with its files and its recordings; then the warning."""
        for folder, _, names in self._source.walk(top):
            yield folder, names, self.recordings(folder, names)
        self.report()

    def report(self) -> None:
        if not self._skipped:
            return
        counts = [
            f"{count:,} {'.' + suffix if suffix else 'without a suffix'}"
            for suffix, count in self._skipped.most_common(_MAX_NAMED)
        ]
        logger.warning(
            f"{self._source.path}: files were left out that are not audio, or have the name of "
            f"a recording beside them: {', '.join(counts)}"
            f"{' and others' if len(self._skipped) > _MAX_NAMED else ''}."
        )

    def _decodes(self, suffix: str, path: str) -> bool:
        is_hopeless = self._skipped[suffix] >= _MAX_FAILURES and suffix not in self._decoded
        if suffix in _NEVER_OPENED or is_hopeless:
            return False
        self._source.watch(path)
        if is_media := _holds_audio(path):
            self._decoded.add(suffix)
        return is_media


def _holds_audio(path: str) -> bool:
    from arkwright.audio.decoders.detect import open_recording
    from arkwright.audio.errors import AudioError
    from arkwright.audio.window import open_window

    try:
        with open_window(AudioSource(path), preload=False) as window, ExitStack() as resources:
            open_recording(window, resources, known_complete=False)
    except AudioError:
        return False
    return True
