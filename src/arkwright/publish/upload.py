"""Publishing: the shards, then what describes them, and last the lists that name them."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from arkwright.atomic import partial_path, remove, write_atomically
from arkwright.config.publish import PublishOptions
from arkwright.corpora.fetch.objects import keep_libraries_out_of_the_log
from arkwright.corpora.fetch.urls import below
from arkwright.hashing import file_checksum
from arkwright.publish.destination import Destination, Local
from arkwright.store.facts import Published
from arkwright.store.job import Job
from arkwright.store.names import STORE, gathering_record_path
from arkwright.store.records import read_record

_SHARDS = f"{STORE}/shards"
# It tells this results folder from others, wherever it is moved.
_PUBLISHER = f"{STORE}/publisher"
# Their files are taken together, so one that is left from other settings would mislead.
_WHOLE_FOLDERS = ("vocab", "cmvn")


@dataclass(frozen=True)
class PublishSettings:
    options: PublishOptions


def publish(
    job: Job[PublishSettings], lists: list[Path], as_they_are: list[Path], receipt: Path
) -> None:
    """`lists` has each split's shards.list."""
    keep_libraries_out_of_the_log()
    options, folder = job.settings.options, below(job.settings.options.to, _SHARDS)
    with partial_path(job.root / STORE / "publishing") as scratch:
        shards: dict[str, Local] = {}
        described = {job.relative(path): _local(path) for path in as_they_are}
        listed: dict[str, Local] = {}
        for path in lists:
            own = _shards(job, path)
            shards |= own
            (place := scratch / (split := path.parent.name)).mkdir(parents=True)
            manifest = place / "manifest.parquet"
            _write_with_urls(path.with_name(manifest.name), manifest, folder)
            described[f"{split}/{manifest.name}"] = _local(manifest)
            lines = "".join(f"{below(options.to, name)}\n" for name in own)
            (place / path.name).write_bytes(lines.encode())
            listed[job.relative(path)] = _local(place / path.name)
        destination = Destination(options.to, _publisher(job.root), options.take_over, scratch)
        everything = shards | described | listed
        destination.lacking(everything)  # to refuse before anything is sent
        sent = destination.send(shards)
        job.check_run()
        destination.withdraw(_WHOLE_FOLDERS, described)
        sent += destination.send(described) + destination.send(listed)
        remove(scratch)
    size = sum(everything[name].size for name in sent)
    job.record.facts = Published(to=options.to, files=len(everything), sent=len(sent), size=size)
    job.write_lines(receipt, (below(options.to, name) for name in listed))


def _local(path: Path) -> Local:
    return Local(path, path.stat().st_size, file_checksum(path))


def _shards(job: Job[PublishSettings], listing: Path) -> dict[str, Local]:
    """With the checksums on record, so that a shard is read only if it is sent."""
    made = read_record(gathering_record_path(job.root, "write_manifest", listing.parent.name))
    known = {
        name: it for use in made.uses for name, it in read_record(job.root / use).files.items()
    }
    lines = listing.read_bytes().splitlines()
    names = (f"{_SHARDS}/{os.path.basename(line).decode()}" for line in lines)
    return {name: Local(job.root / name, *known[name]) for name in names}


def _write_with_urls(manifest: Path, copy: Path, folder: str) -> None:
    with pq.ParquetFile(manifest) as rows, pq.ParquetWriter(copy, rows.schema_arrow) as file:
        for group in map(rows.read_row_group, range(rows.num_row_groups)):
            at, kind = group.schema.get_field_index("shard"), group["shard"].type
            names = pc.replace_substring_regex(group["shard"], ".*/", "")
            urls = pc.binary_join_element_wise(pa.scalar(folder, kind), names, pa.scalar("/", kind))
            file.write_table(group.set_column(at, group.field(at), urls))


def _publisher(root: Path) -> str:
    if not (path := root / _PUBLISHER).exists():
        write_atomically(path, secrets.token_hex(8))
    return path.read_text()
