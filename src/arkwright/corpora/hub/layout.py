"""Which files of a Hugging Face dataset make up a split of a subset, by the rules of `datasets`.

It works on names, relative and with slashes, so the files may be anywhere.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence

from arkwright.corpora.hub.card import Card, parse_card
from arkwright.corpora.hub.features import Features
from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix
from arkwright.errors import ArkwrightError
from arkwright.settings import suggestion

CARD, SAVED_SPLITS, SAVED_STATE = "README.md", "dataset_dict.json", "state.json"
SAVED_INFO = "dataset_info.json"
METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
Splits = dict[str, list[str]]

_SHARDED = re.compile(r"data/([^/]+)-\d{5}-of-\d{5}[^/]*\.[^/]*")
_SPLIT_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
}
_IN_FOLDER = r"(?:^|[-._ 0-9/])(?:{})(?:[-._ 0-9][^/]*)?/"
_IN_FILE = r"(?:^|[-._ 0-9/])(?:{})[-._ 0-9][^/]*$"
_MAX_NAMED = 20


def is_metadata(name: str) -> bool:
    return posixpath.basename(name) in METADATA


def is_table(name: str) -> bool:
    return split_suffix(name)[1] in ("parquet", "arrow") and not is_metadata(name)


def is_audio(name: str) -> bool:
    return split_suffix(name)[1] in AUDIO_SUFFIXES


class HubLayout:
    """`read` gives the text of a file among `names`. Messages begin with `place`."""

    def __init__(self, names: Iterable[str], read: Callable[[str], str], place: str) -> None:
        self._names, self._read, self._place = set(names), read, place
        seen = (it for it in self._names if not re.search(r"(^|/)(\.|__[^/]*/)", it))
        self.data = sorted(it for it in seen if is_table(it) or is_audio(it) or is_metadata(it))
        self.root = self._find_root()
        self.shared_metadata = set[str]()
        """Those met so far that lie above the splits, and may list the audio of several."""
        self._configs, self._features = self._read_card()

    def subsets(self) -> list[str]:
        """Those of the card that have files here; or datasets that were saved side by side."""
        if self._configs or self._is_saved(self.root):
            return [name for name in self._configs if self.splits(name)]
        marks = (it for it in self._names if it.endswith((SAVED_SPLITS, SAVED_STATE)))
        saved = set(filter(self._is_saved, (_as_prefix(posixpath.dirname(it)) for it in marks)))
        outer = (it for it in saved if not it.startswith(tuple(saved - {it})))
        return sorted(it.removeprefix(self.root)[:-1] for it in outer)

    def default_subset(self) -> str | None:
        here = self.subsets()
        marked = [it for it in here if it in self._configs and self._configs[it].is_default]
        return next((names[0] for names in (marked, here) if len(names) == 1), None)

    def splits(self, subset: str | None) -> Splits:
        """Those that have files here. Where the card names no subsets, one is a folder."""
        if subset is None or subset not in self._configs:
            return self._found_in(self._folder_of(subset))
        _, folder, patterns = self._configs[subset]
        folder = _as_prefix(self.root + folder)
        if not patterns:
            return self._found_in(folder)
        return self._completed(
            {it: self._matching(folder, globs) for it, globs in patterns.items()}
        )

    def settle_subset(self, given: str | None) -> str | None:
        here = self.subsets()
        if not here or (given and not self._configs and self.splits(given)):
            return given
        return self._pick("subset", given or self.default_subset(), here)

    def choose(self, split: str | None, subset: str | None) -> list[str]:
        """The tables of a settled subset's split, or its audio files and their metadata."""
        if (self._configs and not self.subsets()) or not (splits := self.splits(subset)):
            wanted = f" for the subset '{subset}'" if subset else ""
            wanted += f" where its {CARD} says" if self._configs else ""
            raise ArkwrightError(f"{self._place}: holds no Parquet, Arrow or audio files{wanted}")
        return splits[self._pick("split", split, list(splits))]

    def in_no_split(self, subset: str | None) -> list[str]:
        """What `datasets` too would pass over. A card and a saved state say what they want."""
        if self._configs or self._is_saved(folder := self._folder_of(subset)):
            return []
        taken = {name for names in self.splits(subset).values() for name in names}
        return [it for it in self._candidates(folder) if it not in taken]

    def features(self, table: str, subset: str | None) -> Features:
        """What overrides a table's own description of its columns."""
        if not self._is_saved(folder := _as_prefix(posixpath.dirname(table))):
            return self._features.get(subset or "default", {})
        try:
            return dict(json.loads(self._read(folder + SAVED_INFO)).get("features") or {})
        except (ValueError, TypeError, AttributeError) as error:
            raise self._unreadable(folder + SAVED_INFO, f"it ({error})") from None

    def root_of(self, subset: str | None) -> str:
        """With only one subset here, its folder looks like one that wraps the dataset."""
        is_inside = subset and f"/{self.root}".endswith(f"/{subset}/")
        return self.root.removesuffix(f"{subset}/") if is_inside else self.root

    def _folder_of(self, subset: str | None) -> str:
        folder = f"{self.root_of(subset)}{subset}/"
        is_whole = not subset or (subset == "default" and not self._candidates(folder))
        return self.root if is_whole else folder

    def _pick(self, option: str, given: str | None, known: list[str]) -> str:
        if given in known or (given is None and len(known) == 1):
            return given or known[0]
        listed = ", ".join(known[:_MAX_NAMED]) + ", ..." * (len(known) > _MAX_NAMED)
        if given is None:
            problem = f"has several {option}s ({listed}); choose one with `{option}`"
        else:
            problem = f"has no files of a {option} '{given}'{suggestion(given, known)}; "
            problem += f"it has {listed}"
        raise ArkwrightError(f"{self._place}: {problem}")

    def _find_root(self) -> str:
        """An archive, or the Hub's cache, wraps the dataset in folders."""
        parts = posixpath.commonprefix(self.data).split("/")[:-1]
        for depth in range(len(parts) + 1):
            root = "".join(f"{part}/" for part in parts[:depth])
            is_sharded = any(_SHARDED.fullmatch(it, len(root)) for it in self.data)
            if is_sharded or root + CARD in self._names or self._is_saved(root):
                return root
        return ""

    def _read_card(self) -> Card:
        name = self.root + CARD
        if name not in self._names or self._is_saved(self.root):
            return Card({}, {})
        try:
            return parse_card(self._read(name))
        except ValueError as error:
            raise self._unreadable(name, str(error)) from None

    def _matching(self, folder: str, patterns: list[str]) -> list[str]:
        from fsspec.utils import glob_translate

        try:
            matchers = [re.compile(re.escape(folder) + glob_translate(it)) for it in patterns]
        except (ValueError, re.error) as error:
            raise self._unreadable(self.root + CARD, f"the paths {patterns} ({error})") from None
        found = dict.fromkeys(it for one in matchers for it in filter(one.match, self.data))
        return _of_one_kind(list(found))

    def _candidates(self, folder: str) -> list[str]:
        return _of_one_kind([it for it in self.data if it.startswith(folder)])

    def _found_in(self, folder: str) -> Splits:
        if self._is_saved(folder):
            return self._saved(folder)
        names, sharded = self._candidates(folder), Splits()
        for name in names:
            if match := _SHARDED.fullmatch(name, len(folder)):
                sharded.setdefault(match[1], []).append(name)
        if sharded:
            return sharded
        # Beside metadata, a clip that is called test_1.wav is no split.
        for rule in (_IN_FOLDER,) if any(map(is_metadata, names)) else (_IN_FOLDER, _IN_FILE):
            patterns = {split: re.compile(rule.format(it)) for split, it in _SPLIT_WORDS.items()}
            splits = {
                split: [it for it in names if pattern.search(it[len(folder) :])]
                for split, pattern in patterns.items()
            }
            if any(splits.values()):
                return self._completed(splits)
        return self._completed({"train": names})

    def _completed(self, splits: Splits) -> Splits:
        """Audio whose split has no metadata gets that of the folders above it."""
        metadata = list(filter(is_metadata, self.data))
        for names in splits.values():
            if metadata and all(map(is_audio, names)):
                tops = {it: _as_prefix(posixpath.dirname(it)) for it in metadata}
                above = [it for it in metadata if any(n.startswith(tops[it]) for n in names)]
                self.shared_metadata.update(above)
                names += above
        return {split: names for split, names in splits.items() if names}

    def _is_saved(self, folder: str) -> bool:
        wanted = ({SAVED_SPLITS}, {SAVED_STATE, SAVED_INFO})
        return any(all(folder + name in self._names for name in names) for names in wanted)

    def _saved(self, folder: str) -> Splits:
        """Caches of `map` may lie beside the files that the state lists."""
        name, states = folder + SAVED_SPLITS, {"": folder + SAVED_STATE}
        try:
            if name in self._names:
                listed = json.loads(self._read(name))["splits"]
                states = {split: f"{folder}{split}/{SAVED_STATE}" for split in listed}
            splits = {}
            for split, name in states.items():
                if name in self._names:
                    state, top = json.loads(self._read(name)), name.removesuffix(SAVED_STATE)
                    files = [top + it["filename"] for it in state["_data_files"]]
                    splits[split or state.get("_split") or "train"] = files
        except (ValueError, KeyError, TypeError) as error:
            raise self._unreadable(name, f"what `save_to_disk` writes ({error!r})") from None
        return {split: names for split, names in splits.items() if names}

    def _unreadable(self, name: str, wanted: str) -> ArkwrightError:
        return ArkwrightError(f"{posixpath.join(self._place, name)}: cannot read {wanted}")


def _of_one_kind(names: Sequence[str]) -> list[str]:
    """Tables may name the audio files beside them, and Arrow beside Parquet is a cache."""
    tables = list(filter(is_table, names))
    is_audiofolder = any(map(is_metadata, names)) and any(map(is_audio, names))
    if not tables or (is_audiofolder and not any(map(_SHARDED.search, tables))):
        return [name for name in names if not is_table(name)]
    return [name for name in tables if split_suffix(name)[1] == "parquet"] or tables


def _as_prefix(folder: str) -> str:
    folder = posixpath.normpath(folder)
    return "" if folder == "." else f"{folder}/"
