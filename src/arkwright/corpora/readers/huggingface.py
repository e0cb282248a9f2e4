"""A Hugging Face dataset: Parquet, a `save_to_disk` folder or an audiofolder, read in place."""

import logging
import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from arkwright.corpora.hub.columns import SeveralAudioColumns, file_name_columns
from arkwright.corpora.hub.layout import (
    CARD,
    SAVED_INFO,
    SAVED_SPLITS,
    SAVED_STATE,
    HubLayout,
    is_audio,
    is_metadata,
    is_table,
)
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.proposal import Proposal, Tree, files_in
from arkwright.corpora.readers.audiofolder import open_metadata, read_folder
from arkwright.corpora.records import ColumnRoles
from arkwright.corpora.source import Source
from arkwright.corpora.utterance import Entry
from arkwright.errors import ArkwrightError

if TYPE_CHECKING:
    from arkwright.corpora.hub.tables import HubTable

logger = logging.getLogger(__name__)
_MAX_NAMED = 8


def read(source: Source) -> Iterator[Entry]:
    options, top = source.options, source.path
    if os.path.isdir(top):
        names = ["/".join((*parts, it)) for _, parts, files in source.walk(top) for it in files]
    else:
        top, name = os.path.split(top)
        names = [name]
    layout = _layout(source, top, names)
    subset = layout.settle_subset(options.subset)
    # A file that is named is read, whatever its name.
    is_named = top != source.path and not (options.split or subset)
    chosen = names if is_named else layout.choose(options.split, subset)
    if others := layout.in_no_split(subset):
        logger.warning(
            f"{source.path}: {len(others):,} file(s) are in no split, such as {others[0]}. "
            "To read one, give it or its folder as `path`."
        )
    root = layout.root_of(options.subset)
    if is_audio(chosen[0]) or is_metadata(chosen[0]):
        return read_folder(source, top or ".", root, layout, chosen)
    from arkwright.corpora.hub.rows import read_tables  # it imports pyarrow

    return read_tables(
        source,
        [name.removeprefix(root) for name in chosen],
        lambda name: _table(source, top, layout, root + name, subset),
    )


def _layout(source: Source, top: str, names: list[str]) -> HubLayout:
    def text(name: str) -> str:
        return "\n".join(line for _, line in source.lines(os.path.join(top, name)))

    return HubLayout(names, text, source.path)


def _table(
    source: Source, top: str, layout: HubLayout, name: str, subset: str | None
) -> "HubTable":
    from arkwright.corpora.hub.tables import HubTable

    source.watch(path := os.path.join(top, name))
    return HubTable(path, source.options.named_columns.get("audio"), layout.features(name, subset))


def files_needed(
    options: SourceOptions, names: list[str], read: Callable[[str], bytes]
) -> list[str]:
    place = str(options.without_secrets().path)
    layout = HubLayout(names, lambda name: read(name).decode("utf-8-sig", "replace"), place)
    chosen = layout.choose(options.split, layout.settle_subset(options.subset))
    # Metadata may name any audio below it.
    folders = tuple(it.removesuffix(posixpath.basename(it)) for it in filter(is_metadata, chosen))
    needed = {*chosen, *(it for it in layout.data if is_audio(it) and it.startswith(folders))}
    above = {it[: at + 1] for it in chosen for at, letter in enumerate(it) if letter == "/"}
    describing = (CARD, SAVED_SPLITS, SAVED_STATE, SAVED_INFO)
    needed.update(folder + name for folder in {"", *above} for name in describing)
    return [name for name in names if name in needed]


def recognise(top: str, tree: Tree) -> list[Proposal]:
    with suppress(ArkwrightError):
        return propose(top, tree)
    return []


def propose(top: str, tree: Tree) -> list[Proposal]:
    """As `recognise`, but raises what is wrong with the dataset."""
    if not any(files_in(tree, lambda name: is_table(name) or is_metadata(name))):
        return []
    names = [os.path.relpath(path, top) for path in files_in(tree, bool)]
    found = {"format": "huggingface", "path": top}
    if len(names) == 1:
        found["path"] = os.path.normpath(os.path.join(top, names[0]))
    source = Source(SourceOptions.parse(found | {"transcripts": False}), lambda path: None)
    return _proposals(source, top, _layout(source, top, names), found)


def first_subset(
    layout: HubLayout, found: dict[str, str]
) -> tuple[str | None, dict[str, str], list[str]]:
    """The subset to propose, the source with it, and notes on the others."""
    subsets, notes = layout.subsets(), []
    subset = layout.default_subset() or next(iter(subsets), None)
    if subset and len(subsets) > 1:
        found = found | {"subset": subset}
        others = [it for it in subsets if it != subset]
        more = f" and {len(others) - _MAX_NAMED:,} more" if len(others) > _MAX_NAMED else ""
        named = ", ".join(others[:_MAX_NAMED])
        notes.append(f"Took the subset {subset}; `subset` can also be {named}{more}.")
    return subset, found, notes


def _proposals(
    source: Source, top: str, layout: HubLayout, found: dict[str, str]
) -> list[Proposal]:
    subset, found, notes = first_subset(layout, found)
    if unused := layout.in_no_split(subset):
        notes.append(
            f"Passed over {len(unused):,} file(s) that are in no split, such as {unused[0]}."
        )
    proposals, splits = [], layout.splits(subset)
    for split, names in splits.items():
        if is_packed := is_table(names[0]):
            with suppress(SeveralAudioColumns):
                table = _table(source, top, layout, names[0], subset)
                is_packed = table.holds_audio
                if not (is_packed or table.is_described):
                    return []
        elif not _is_audiofolder(source, top, names):
            return []
        own = found | {"split": split} if len(splits) > 1 else found
        proposals.append(Proposal(own, split, is_packed, notes=notes))
    return proposals


def _is_audiofolder(source: Source, top: str, names: list[str]) -> bool:
    """A list with times is left to the formats that cut at them."""
    if (name := next(filter(is_metadata, names), None)) is None:
        return False
    columns, audio, _ = open_metadata(source, os.path.join(top, name))
    is_timed = ColumnRoles(columns, {"audio": audio, "text": None}, name).timing_names
    return bool(file_name_columns([audio])) and not is_timed
