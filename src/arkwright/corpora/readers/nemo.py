"""NeMo's tarred sets: `audio_N.tar` holds only audio, and a manifest names the members."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from arkwright.audio.source import AudioSource
from arkwright.corpora.names import AUDIO_SUFFIXES, derive_key, split_suffix
from arkwright.corpora.objects import read_objects
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.readers.jsonl import line_records
from arkwright.corpora.records import RecordReader
from arkwright.corpora.source import Source, folder_name, parent
from arkwright.corpora.tars import TAR_PATTERN, Clip, clips_in
from arkwright.corpora.utterance import Entry, Reject
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

_TAR = re.compile(rf"audio.*_(\d+)(?:{TAR_PATTERN})")
_WHOLE = re.compile(r"tarred_audio_manifest(?:_version_(\d+))?\.jsonl?(?:\.gz)?")
_OF_SHARD = re.compile(r"manifest.*_(\d+)\.jsonl?(?:\.gz)?")
_SHARDED = "sharded_manifests"
_BUCKET = re.compile(r"bucket\d+")
_AGAIN = re.compile(r"-sub\d+$")


class _Set(NamedTuple):
    folder: str
    manifests: list[str]
    tars: dict[int, str]


def read(source: Source) -> Iterator[Entry]:
    # A manifest that is named is often a filtered one.
    unlisted = Reason.NO_TRANSCRIPT if os.path.isdir(source.path) else Reason.NOT_SELECTED
    for found in _find_sets(source):
        members = _Members(source, found)
        lines = chain.from_iterable(line_records(source, path) for path in found.manifests)
        yield from read_objects(source, found.manifests[0], members.following(lines), members)
        yield from members.unlisted(unlisted)


def tars(source: Source) -> list[str]:
    return [path for found in _find_sets(source) for path in found.tars.values()]


def files_needed(
    options: SourceOptions, names: list[str], read: Callable[[str], bytes]
) -> list[str]:
    tree: Tree = {}
    for folder, name in map(os.path.split, names):
        tree.setdefault(folder or ".", []).append(name)
    return [path for it in _sets_in(tree) for path in (*it.manifests, *it.tars.values())]


def _numbered(pattern: re.Pattern[str], folder: str, names: list[str]) -> dict[int, str]:
    matches = sorted(filter(None, map(pattern.fullmatch, names)), key=lambda it: int(it[1] or 0))
    return {int(it[1] or 0): os.path.normpath(os.path.join(folder, it[0])) for it in matches}


def _sets_in(tree: Tree) -> Iterator[_Set]:
    tree = {os.path.normpath(folder): names for folder, names in tree.items()}
    for folder, names in tree.items():
        if found := _numbered(_TAR, folder, names):
            # After sets were joined, the last version lists all.
            manifests = [*_numbered(_WHOLE, folder, names).values()][-1:]
            for home in (os.path.normpath(os.path.join(folder, _SHARDED)), folder):
                manifests = manifests or [*_numbered(_OF_SHARD, home, tree.get(home, [])).values()]
            if manifests:
                yield _Set(folder, manifests, found)


def _find_sets(source: Source) -> list[_Set]:
    """`path` is a manifest, a set's folder, or a folder of buckets."""
    if not os.path.isdir(path := source.path):
        folder = source.options.audio_root or _home_of(path)
        if not source.exists(folder) or not (
            found := _numbered(_TAR, folder, source.listing(folder)[1])
        ):
            raise ArkwrightError(
                f"{path}: found no audio_N.tar in {folder}; name their folder in `audio_root`"
            )
        return [_Set(folder, [path], found)]
    if source.options.audio_root:
        raise ArkwrightError(f"{path}: with `audio_root`, `path` must be a manifest")
    sets = list(_sets_in({folder: names for folder, _, names in source.walk(path)}))
    if not sets:
        raise nothing_found(source, f"audio_N.tar, and tarred_audio_manifest.json or {_SHARDED}")
    if len({_without_bucket(it.folder) for it in sets}) > 1:
        raise ArkwrightError(
            f"{path}: holds more than one tarred set ({', '.join(it.folder for it in sets[:8])}); "
            "make `path` lead to one of them"
        )
    return sets


def _home_of(manifest: str) -> str:
    folder = os.path.dirname(manifest) or "."
    return parent(folder) if folder_name(folder) == _SHARDED else folder


def _without_bucket(folder: str) -> str:
    return parent(folder) if _BUCKET.fullmatch(os.path.basename(folder)) else folder


class _Index:
    """One tar's audio."""

    def __init__(self, clips: Iterator[Clip]) -> None:
        self.unused = {
            it.name: it for it in clips if split_suffix(it.name)[1] not in ("txt", "json")
        }
        # A converter that changes the codec may leave the old suffix in the manifest.
        stems = ((split_suffix(name), it) for name, it in self.unused.items())
        self._all = {stem: it for (stem, end), it in stems if end in AUDIO_SUFFIXES} | self.unused

    def take(self, written: str) -> Clip | None:
        stem = split_suffix(written)[0]
        first = _AGAIN.sub("", stem)
        for name in (written, first + written[len(stem) :], stem, first):
            if clip := self._all.get(name):
                self.unused.pop(clip.name, None)
                return clip
        return None


class _Members(RecordReader):
    """Finds each line's audio in the tars. A tar is forgotten once all its members are taken."""

    def __init__(self, source: Source, found: _Set) -> None:
        super().__init__(source, found.manifests[0])
        self._tars = found.tars
        self._open: dict[int, _Index] = {}
        self._finished: set[int] = set()
        self._homes: dict[str, int] | None = None
        self._latest: int | None = None
        self._shard: Any = None
        self._skip: Any = None

    def following(self, lines: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        """The lines, less NeMo's own notes, which hold for the line that was last handed out."""
        for place, line in lines:
            if type(line) is dict:
                self._shard, self._skip = line.pop("shard_id", None), line.pop("_skipme", None)
            yield place, line

    def locate(self, written: str, place: str) -> AudioSource:
        written = written.removeprefix("./")
        number = self._home(written) if self._shard is None else self._number()
        clip = self._index(number).take(written) if number in self._tars else None
        if self._skip:
            raise BadEntry(f"{written} has `_skipme`: {self._skip!r:.80}", Reason.NOT_SELECTED)
        if clip:
            return clip.audio()
        if self._shard is None:
            raise BadEntry(f"no tar has a member {written!r:.200}", Reason.NO_AUDIO)
        if number not in self._tars:
            raise BadEntry(f"there is no audio_{number}.tar for {written}", Reason.MISSING_FILE)
        raise BadEntry(f"{self._tars[number]} has no member {written!r:.200}", Reason.NO_AUDIO)

    def unlisted(self, reason: Reason) -> Iterator[Reject]:
        for number, tar in self._tars.items():
            if number not in self._finished:
                for name, clip in self._index(number).unused.items():
                    # A long recording is in each tar that has a part of it.
                    key = derive_key((f"audio_{number}", *split_suffix(name)[0].split("/")), None)
                    yield Reject(
                        key, reason, f"no line of the manifest names it in {tar}", clip.place
                    )
                del self._open[number]

    def _number(self) -> int:
        if not re.fullmatch(r"\d{1,9}(\.0)?", str(self._shard)):
            raise BadEntry(f"`shard_id` must be a whole number, not {self._shard!r:.60}")
        return int(float(self._shard))

    def _home(self, written: str) -> int:
        """For manifests from before `shard_id`."""
        if self._homes is None:
            clips = ((n, it) for n, tar in self._tars.items() for it in clips_in(self._source, tar))
            self._homes = {split_suffix(clip.name)[0]: number for number, clip in clips}
        stem = split_suffix(written)[0]
        return self._homes.get(stem, self._homes.get(_AGAIN.sub("", stem), -1))

    def _index(self, number: int) -> _Index:
        latest, self._latest = self._latest, number
        # One that was wanted again stays, so no order of lines has a tar read a third time.
        is_left = latest != number and latest in self._open and latest not in self._finished
        if is_left and latest is not None and not self._open[latest].unused:
            self._finished.add(latest)
            del self._open[latest]
        if number not in self._open:
            self._open[number] = _Index(clips_in(self._source, self._tars[number]))
        return self._open[number]


def recognise(top: str, tree: Tree) -> list[Proposal]:
    paths = [it.folder if it.folder == top else _without_bucket(it.folder) for it in _sets_in(tree)]
    if [*map(len, tree.values())] == [1]:
        paths = list(files_in(tree, lambda name: _WHOLE.fullmatch(name)))
    return [Proposal({"format": "nemo", "path": it}, is_packed=True) for it in dict.fromkeys(paths)]
