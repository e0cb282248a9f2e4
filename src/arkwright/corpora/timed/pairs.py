"""Giving each recording its one annotation file."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix
from arkwright.corpora.source import Source
from arkwright.corpora.timed.files import NAMING_RECORDINGS, AnnotationFiles
from arkwright.corpora.timed.recordings import Recording, Recordings, folded, names_meant
from arkwright.corpora.timed.search import Annotation
from arkwright.errors import ArkwrightError

_MAX_NAMED = 8


class Pair(NamedTuple):
    annotation: Annotation
    name: str | None
    """The recording's, in a file that may describe several."""
    recording: Recording | None
    origin: float = 0.0
    """Seconds to add to each time."""


class Pairing:
    def __init__(
        self,
        source: Source,
        files: AnnotationFiles,
        recordings: Recordings,
        suffixes: list[str],
        follows_links: bool,
    ) -> None:
        """`follows_links`: whether an ELAN file may lead to audio that is not in `recordings`."""
        self._follows_links = follows_links and not source.options.audio_root
        self._source, self._files, self._recordings = source, files, recordings
        self._suffixes = [folded(it).lstrip("*.") for it in suffixes]
        self._by_path = {os.path.abspath(it.path): it for it in recordings.all}

    def pairs(self, annotations: Sequence[Annotation]) -> list[Pair]:
        """Without the files that `suffix` passes over."""
        ranks = {it: rank for it in annotations if (rank := self._rank(it)) is not None}
        if not ranks:
            raise ArkwrightError(
                f"{self._source.path}: `suffix` fits none of the annotation files: "
                f"{_listed(annotations)}"
            )
        pairs = [pair for it in ranks for pair in self.pairs_of(it)]
        claims: dict[Recording, dict[Annotation, None]] = {}
        for pair in pairs:
            if pair.recording:
                claims.setdefault(pair.recording, {})[pair.annotation] = None
        chosen = {}
        for recording, rivals in claims.items():
            first = min(map(ranks.__getitem__, rivals))
            chosen[recording], *others = best = [it for it in rivals if ranks[it] == first]
            if others:
                raise _several(recording, best)
        return [it for it in pairs if not it.recording or chosen[it.recording] is it.annotation]

    def _rank(self, annotation: Annotation) -> tuple[int, int] | None:
        """By the first suffix that fits; then `a.srt` comes before `a.en.srt`."""
        if not self._suffixes:
            return 0, 0
        name = folded(f"{annotation.stem}.{annotation.kind}")
        for rank, suffix in enumerate(self._suffixes):
            ending = "." * suffix[:1].isalnum() + suffix.removesuffix(".gz")
            if name.endswith(ending) or folded(annotation.stem).endswith(ending):
                return rank, name.count(".")
        return None

    def pairs_of(self, annotation: Annotation) -> Iterator[Pair]:
        path, parts, _, kind = annotation
        own = list(chain.from_iterable(map(names_meant, self._stems(annotation))))
        if kind == "eaf":
            yield self._by_media(annotation, own)
            return
        names = self._files.recordings_named(path) if kind in NAMING_RECORDINGS else []
        for name in names:
            found = self._recordings.meant(path, parts, _names_in(name), is_stated=True)
            # Diarisers write `audio` or `<NA>` where they were not told a name.
            if not found and len(names) == 1:
                found = self._recordings.meant(path, parts, own)
            yield Pair(annotation, name, found)
        if not names:
            yield Pair(annotation, None, self._recordings.meant(path, parts, own))

    def _stems(self, annotation: Annotation) -> Iterator[str]:
        """With `suffix: _fixed.srt`, `talk_fixed.srt` is for `talk.wav`."""
        yield annotation.stem
        for suffix in self._suffixes:
            before_kind = suffix.removesuffix(f".{annotation.kind}")
            if before_kind and folded(annotation.stem).endswith(before_kind):
                yield annotation.stem[: -len(before_kind)].removesuffix(".")

    def _by_media(self, annotation: Annotation, own: list[str]) -> Pair:
        media = []
        # A file that cannot be read is rejected when its turn comes.
        with suppress(ArkwrightError):
            media = self._files.media(annotation.path)
        folder = os.path.dirname(annotation.path)
        for paths, origin in media:
            for path in (os.path.normpath(os.path.join(folder, it)) for it in paths):
                if found := self._by_path.get(os.path.abspath(path)) or self._outside(path):
                    return Pair(annotation, None, found, origin)
        for paths, origin in media:
            names = (split_suffix(os.path.basename(it))[0] for it in paths)
            if found := self._recordings.meant(annotation.path, annotation.parts, names, True):
                return Pair(annotation, None, found, origin)
        found = self._recordings.meant(annotation.path, annotation.parts, own)
        return Pair(annotation, None, found, media[0].origin if media else 0.0)

    def _outside(self, path: str) -> Recording | None:
        stem, suffix = split_suffix(os.path.basename(path))
        if not self._follows_links or suffix not in AUDIO_SUFFIXES:
            return None
        if not (self._source.exists(path) and os.path.isfile(path)):
            return None
        found = self._by_path[os.path.abspath(path)] = Recording(path, ("linked",), stem)
        return found


def _names_in(written: str) -> Iterator[str]:
    """It should be a bare name, but may be a path."""
    name = written.replace("\\", "/").rpartition("/")[2]
    yield name
    if split_suffix(name)[1] in AUDIO_SUFFIXES:
        yield split_suffix(name)[0]


def _listed(annotations: Sequence[Annotation]) -> str:
    more = f" and {len(annotations) - _MAX_NAMED:,} more" if len(annotations) > _MAX_NAMED else ""
    return ", ".join(it.path for it in annotations[:_MAX_NAMED]) + more


def ending(annotation: Annotation, recording: Recording) -> str:
    """`en.srt`, for `talk.en.srt` and `talk.wav`."""
    name, stem = (unicodedata.normalize("NFC", it.stem) for it in (annotation, recording))
    rest = name[len(stem) :] if folded(name).startswith(folded(stem)) else ""
    return f"{rest}.{annotation.kind}".lstrip(".")


def _several(recording: Recording, rivals: list[Annotation]) -> ArkwrightError:
    endings = [ending(it, recording) for it in rivals]
    if alone := [it for it in endings if endings.count(it) == 1]:
        remedy = f"Choose with `suffix` on the source, as in `suffix: {alone[0]}`"
    else:
        remedy = "Make `path` lead to the right ones, and name the audio's folder in `audio_root`"
    return ArkwrightError(
        f"{recording.path}: has {len(rivals)} annotation files: {_listed(rivals)}. {remedy}"
    )
