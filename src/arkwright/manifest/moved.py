"""Results that were moved or copied, whose lists still name the old place."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.formats.ark import Location
from arkwright.formats.tables import read_keyed
from arkwright.formats.textfile import read_lines
from arkwright.manifest.reader import read_batches

_IN_STORE = re.compile(r".*/(store/(?:shards|features|audio|sources)/.+)")


def find_stored(root: Path, path: str) -> str:
    """The same file in the store of `root`, if it is there: names in a store tell the content."""
    match = _IN_STORE.fullmatch(path)
    return str(root / match[1]) if match and os.path.exists(root / match[1]) else path


@contextmanager
def list_for_here(path: Path) -> Iterator[Path]:
    """A split's list; if the results were moved, a temporary one beside a manifest to match."""
    find, manifest = cache(partial(find_stored, path.parents[1])), path.parent / "manifest.parquet"
    # Raw lists name no shards, but their audio is read from those that the manifest names.
    columns = (batch["shard"].drop_null() for batch in read_batches(manifest, ["shard"]))
    shards = {shard for column in columns for shard in column.unique().to_pylist()}
    if all(find(old) == old for old in shards) and all(a == b for a, b in _lines(path, find)):
        yield path
        return
    with TemporaryDirectory(prefix="arkwright-moved-") as folder:
        with Path(folder, path.name).open("w", encoding="utf-8") as file:
            file.writelines(f"{new}\n" for _, new in _lines(path, find))
        table = pa.Table.from_batches(read_batches(manifest))
        for name in ("shard", "audio_path"):
            paths = pa.array([old and find(old) for old in table[name].to_pylist()], pa.string())
            table = table.set_column(table.column_names.index(name), name, paths)
        pq.write_table(table, Path(folder, manifest.name))
        yield Path(folder, path.name)


def _lines(path: Path, find: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Each line of a list, as it is and as it should be here."""
    if path.name == "feats.scp":
        for _, key, value in read_keyed(path):
            ark, offset, _ = Location.parse(value)
            yield f"{key} {value}", f"{key} {find(ark)}:{offset}"
    elif path.name == "data.list":
        for _, line in read_lines(path):
            entry = json.loads(line)
            wav = find(entry["wav"])
            yield line, line if wav == entry["wav"] else json.dumps(entry | {"wav": wav})
    else:
        yield from ((line, find(line)) for _, line in read_lines(path))
