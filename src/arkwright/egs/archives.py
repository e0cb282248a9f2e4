"""Writing one archive of examples into the store, and the lists that point into the archives."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arkwright.atomic import remove
from arkwright.egs.frames import cut_chunk
from arkwright.egs.plan_files import DIAGNOSTIC, TRAINING, VALIDATION, PlannedArchive, ranges_path
from arkwright.errors import ArkwrightError
from arkwright.formats.ark import load_matrix
from arkwright.formats.egs import Example, example_key, example_parts
from arkwright.formats.tables import read_keyed
from arkwright.progress import progress
from arkwright.store.job import Job
from arkwright.store.names import RECORDS, beside

_ARK_SUFFIX, _OFFSETS_SUFFIX = ".ark", ".offsets"


@dataclass(frozen=True)
class ExampleSettings:
    window: int | None
    vad: dict[str, Any] | None
    compress: bool


@dataclass(frozen=True)
class EgsListSettings:
    written: str
    absolute_root: str


def write_archive(job: Job[ExampleSettings], ranges: str) -> None:
    length, num_labels, chunks = json.loads(ranges_path(job.root, ranges).read_bytes())
    window, vad, offsets = job.settings.window, job.settings.vad, []
    with job.create(job.beside(_ARK_SUFFIX)) as ark:
        for utterance, location, start, label in progress(chunks, "examples", len(chunks)):
            features = cut_chunk(load_matrix(str(job.root / location)), start, length, window, vad)
            key = example_key(utterance, start, length, label)
            ark.write(f"{key} ".encode())
            offsets.append(f"{key} {ark.size}")
            ark.write(*example_parts(Example(features, label, num_labels), job.settings.compress))
    job.write_lines(job.beside(_OFFSETS_SUFFIX), offsets)


def name_archive(
    job: Job[EgsListSettings], planned: list[PlannedArchive], ark: Path, scp: Path
) -> None:
    """Give an archive in the store the names that Kaldi's scripts look for."""
    archives = [archive for archive in planned if archive.name == scp.stem]
    if not archives:
        raise ArkwrightError(f"These settings make no {scp.stem}; egs.list names the archives.")
    record = _record(job, archives[0])
    job.link(ark, beside(record, _ARK_SUFFIX), job.use(record))
    job.write_lines(scp, scp_lines(job, archives, archives[0].kind))


def scp_lines(job: Job[EgsListSettings], planned: list[PlannedArchive], kind: str) -> Iterator[str]:
    for record in (_record(job, archive) for archive in planned if archive.kind == kind):
        job.use(record)
        ark = f"{job.settings.absolute_root}/{job.relative(beside(record, _ARK_SUFFIX))}"
        offsets = read_keyed(beside(record, _OFFSETS_SUFFIX), "utf-8")
        yield from (f"{key} {ark}:{offset}" for _, key, offset in offsets)


def write_egs_list(job: Job[EgsListSettings], planned: list[PlannedArchive], path: Path) -> None:
    """List the training archives, and remove the names of any that are no longer planned."""
    folder, names = path.parent, {archive.name for archive in planned}
    records = job.root / RECORDS / "name_egs" / folder.parent.name
    for kind in (TRAINING, VALIDATION, DIAGNOSTIC):
        found = {it.stem for it in (*folder.glob(f"{kind}.*.scp"), *records.glob(f"{kind}.*.json"))}
        for name in (it for it in found - names if it.partition(".")[2].isdigit()):
            for surplus in (
                records / f"{name}.json",
                folder / f"{name}.ark",
                folder / f"{name}.scp",
            ):
                remove(surplus)
    absolute = f"{job.settings.absolute_root}/{job.relative(folder)}"
    job.write_lines(path, (f"{absolute}/{it.name}.scp" for it in planned if it.kind == TRAINING))


def _record(job: Job[EgsListSettings], archive: PlannedArchive) -> Path:
    return job.root / job.settings.written.format(ranges=archive.ranges)
