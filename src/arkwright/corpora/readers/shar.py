"""Lhotse Shar: `cuts.N.jsonl.gz`, with each cut's own audio in `recording.N.tar`."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from arkwright.corpora.names import TAR_SUFFIXES, split_suffix
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.pairing import nothing_found
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.readers.lhotse import Manifests, Recording, is_list_of, name_in
from arkwright.corpora.source import Source
from arkwright.corpora.tars import TAR_PATTERN, Clip, clips_in
from arkwright.corpora.utterance import Entry, Reject, Utterance
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.tables import duplicate_key
from arkwright.reasons import Reason

logger = logging.getLogger(__name__)
_FILE = re.compile(rf"([^.]+)((?:\.\d+)?)(\.jsonl(?:\.gz)?|{TAR_PATTERN})")
_OVERRUN = 0.002
"""Seconds by which Lhotse lets a supervision pass its cut."""
_Item = dict[str, Any]


class _Shard(dict[str, str]):
    """The file of each field."""

    def lists(self) -> list[str]:
        return [it for name, it in self.items() if name != "cuts" and not it.endswith(TAR_SUFFIXES)]


def read(source: Source) -> Iterator[Entry]:
    return _Reader(source).entries()


def tars(source: Source) -> list[str]:
    return [shard["recording"] for shard in _find_shards(source)]


def files_needed(
    options: SourceOptions, names: list[str], read: Callable[[str], bytes]
) -> list[str]:
    matches = ((name, _FILE.fullmatch(os.path.basename(name))) for name in names)
    return [name for name, it in matches if it and (it[1] == "recording" or "jsonl" in it[3])]


def _shards_among(folder: str, names: list[str]) -> dict[str, _Shard]:
    """By number."""
    shards: dict[str, _Shard] = {}
    for match in filter(None, map(_FILE.fullmatch, names)):
        path = os.path.normpath(os.path.join(folder, match[0]))
        shards.setdefault(match[2], _Shard()).setdefault(match[1], path)
    return {number: it for number, it in shards.items() if it.keys() & {"cuts", "recording"}}


def _find_shards(source: Source) -> list[_Shard]:
    """`path` is a folder, or a file of one shard."""
    if os.path.isdir(source.path):
        tree = {folder: names for folder, _, names in source.walk(source.path)}
        sets = {it: found for it, names in tree.items() if (found := _shards_among(it, names))}
        if len(sets) > 1:
            raise ArkwrightError(
                f"{source.path}: holds more than one Shar ({', '.join(list(sets)[:8])}); "
                "make `path` lead to one of them"
            )
        shards = [shard for found in sets.values() for shard in found.values()]
    else:
        folder = os.path.dirname(source.path) or "."
        beside = _shards_among(folder, source.listing(folder)[1]).values()
        shards = [it for it in beside if os.path.normpath(source.path) in it.values()]
    if not shards:
        raise nothing_found(source, "cuts.000000.jsonl.gz and recording.000000.tar")
    for shard in shards:
        if "cuts" not in shard:
            raise ArkwrightError(f"{shard['recording']}: the cuts of this number are missing")
        if "recording" not in shard:
            raise ArkwrightError(f"{shard['cuts']}: the recording tar of this number is missing")
    return shards


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._manifests = Manifests(source, source.path)
        self._whole: set[int] = set()
        self._partial: list[tuple[int, Reject]] = []
        self._left_out: set[str] = set()

    def entries(self) -> Iterator[Entry]:
        for shard in _find_shards(self._source):
            yield from self._of_shard(shard)
        for identity, reject in self._partial:
            yield _repeat(reject) if identity in self._whole else reject
        if self._left_out:
            logger.warning(
                f"{self._source.path}: the arrays or further recordings in "
                f"{', '.join(sorted(self._left_out))} were left out."
            )

    def _of_shard(self, shard: _Shard) -> Iterator[Entry]:
        clips, added = self._clips(shard["recording"]), dict[str, _Item]()
        for path in shard.lists():
            for _, item in self._manifests.items(path):
                if isinstance(item, Reject):
                    yield item
                else:
                    values = {k: v for k, v in item.items() if k != "cut_id" and v is not None}
                    added.setdefault(name_in(item, "cut_id"), {}).update(values)
        for place, cut in self._manifests.items(shard["cuts"]):
            if isinstance(cut, Reject):
                yield cut
                continue
            key = name_in(cut, "id")
            try:
                recording = _recording(cut, clips.pop(key, None), shard["recording"])
                cut |= {"start": 0, "custom": self._custom(cut, added.get(key, {}))}
            except BadEntry as fault:
                yield fault.reject(key, place)
                continue
            yield from self._of_cut(key, cut, recording, place)
        for key, clip in clips.items():
            yield Reject(key, Reason.NO_TRANSCRIPT, f"no cut in {shard['cuts']} has it", clip.place)

    def _clips(self, tar: str) -> dict[str, Clip]:
        clips: dict[str, Clip] = {}
        for clip in clips_in(self._source, tar):
            key, suffix = split_suffix(clip.name)
            is_audio = suffix not in ("json", "nodata", "nometa")
            if is_audio and clips.setdefault(key, clip) is not clip:
                raise duplicate_key(key, clips[key].place, clip.place)
        return clips

    def _custom(self, cut: _Item, added: _Item) -> _Item:
        if not isinstance(custom := cut.get("custom") or {}, dict):
            raise BadEntry("`custom` must be a JSON object")
        stored = {
            name
            for name, value in custom.items()
            if isinstance(value, dict) and value.keys() & {"storage_type", "array", "sources"}
        }
        self._left_out |= stored
        return {name: value for name, value in custom.items() if name not in stored} | added

    def _of_cut(self, key: str, cut: _Item, recording: Recording, place: str) -> Iterator[Entry]:
        """A supervision is listed in each cut that it overlaps, but is of use only where whole."""
        supervisions = cut.get("supervisions") or []
        if not supervisions:
            yield self._manifests.entry(key, {}, recording, place, cut)
        for item in supervisions:
            name = key if len(supervisions) == 1 else f"{key}-{name_in(item, 'id')}"
            identity = hash(repr([*map(item.get, ("id", "recording_id", "duration", "text"))]))
            start, length = item.get("start", 0), item.get("duration")
            if is_list_of((int, float), [start, length]):
                if start < -_OVERRUN or start + length > recording.duration + _OVERRUN:
                    detail = "the supervision lies partly outside its cut, so audio is missing"
                    self._partial.append(
                        (identity, Reject(name, Reason.BAD_SEGMENT, detail, place))
                    )
                    continue
                item["start"] = max(start, 0)
            entry = self._manifests.in_cut(name, item, recording, place, cut)
            if isinstance(entry, Utterance):
                entry = _repeat(entry) if identity in self._whole else entry
                self._whole.add(identity)
            yield entry


def _repeat(entry: Entry) -> Reject:
    return Reject(entry.key, Reason.DUPLICATE, "another cut holds this supervision", entry.source)


def _recording(cut: _Item, clip: Clip | None, tar: str) -> Recording:
    if clip is None:
        raise BadEntry(f"{tar} has no audio for this cut", Reason.NO_AUDIO)
    recording, duration = cut.get("recording"), cut.get("duration")
    if not isinstance(recording, dict) or not is_list_of(dict, cut.get("supervisions") or []):
        raise BadEntry("only a cut of one recording can be read, not a mixed or padding cut")
    if not isinstance(duration, int | float):
        raise BadEntry("the cut's duration is not a number", Reason.BAD_SEGMENT)
    # The member holds just the cut's channels.
    channels = cut.get("channel", 0)
    return Recording([(clip.audio(), channels if type(channels) is list else [channels])], duration)


def recognise(top: str, tree: Tree) -> list[Proposal]:
    proposals = []
    for folder, names in tree.items():
        shards = _shards_among(folder, names).values()
        if any(it.keys() >= {"cuts", "recording"} for it in shards):
            proposals.append(Proposal({"format": "shar", "path": folder}, is_packed=True))
        elif len(tree) == len(names) == 1 and shards:
            [path] = files_in(tree, bool)
            beside = _shards_among(folder, os.listdir(folder)).values()
            if any(path in it.values() and it.keys() >= {"cuts", "recording"} for it in beside):
                proposals.append(Proposal({"format": "shar", "path": path}, is_packed=True))
    return proposals
