"""Deciding a split's examples, without opening any features."""

import json
import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from arkwright.config.egs import EgsOptions
from arkwright.egs.allocation import Allocation, allocate
from arkwright.egs.plan_files import (
    TRAINING,
    VALIDATION,
    PlannedArchive,
    ranges_path,
)
from arkwright.egs.selection import Candidate, Selection, Skip, select
from arkwright.egs.voiced import read_voiced_counts
from arkwright.errors import ArkwrightError
from arkwright.hashing import digest
from arkwright.progress import progress
from arkwright.speech.gather.rows import read_rows
from arkwright.speech.plan.files import Plan
from arkwright.store.facts import Examples
from arkwright.store.job import Job

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EgsPlanSettings:
    egs: EgsOptions
    voiced: str | None
    seed: int
    dim: int


def read_candidates(
    job: Job[EgsPlanSettings], plan: Plan, manifest: Path, places: Path
) -> list[Candidate]:
    """Places start at the results folder, so that moving it renames no archive."""
    rows = list(read_rows(manifest, "key", "speaker", "num_frames", "original_key"))
    labels = {speaker: label for label, speaker in enumerate(sorted({row[1] for row in rows}))}
    voiced = read_voiced_counts(job, job.settings.voiced, plan) if job.settings.voiced else None
    return [
        Candidate(key, who, labels[who], frames if voiced is None else voiced[key], place, original)
        for (key, who, frames, original), (place,) in zip(
            rows, read_rows(places, "place"), strict=True
        )
    ]


def plan_egs(
    job: Job[EgsPlanSettings],
    split: str,
    candidates: list[Candidate],
    *,
    plan: Path,
    info: list[Path],
    pdf2num: Path,
    valid_uttlist: Path,
    skipped: Path,
) -> None:
    options, speakers = job.settings.egs, sorted({each.speaker for each in candidates})
    selection = select(candidates, options, job.settings.seed)
    if not selection.training:
        raise _nothing_usable(split, candidates, options)
    planned, examples = [], Counter[int]()
    for archive in progress(allocate(selection, options, job.settings.seed), "archives"):
        planned.append(_write_ranges(job, split, archive, len(speakers)))
        if archive.kind == TRAINING:
            examples.update(each.label for each, _ in archive.chunks)
    for label in sorted({each.label for each in selection.training} - examples.keys()):
        detail = "frames_per_archive leaves no room for an example"
        selection.skipped.append(Skip("speaker", speakers[label], "over_limit", detail))
    kinds = Counter(archive.kind for archive in planned)
    values = {
        "feat_dim": job.settings.dim,
        "num_frames": sum(each.frames for each in selection.training),
        "num_archives": kinds[TRAINING],
        "num_diagnostic_archives": kinds[VALIDATION],
        "left_context": 0,
        "right_context": options.min_frames,
        "frames_per_eg": 1,
    }
    for path in info:
        job.write_lines(path, [str(values[path.name])])
    job.write_lines(pdf2num, [" ".join(str(examples[label]) for label in range(len(speakers)))])
    job.write_lines(valid_uttlist, sorted(each.key for each in selection.heldout))
    lines = (json.dumps(skip._asdict(), ensure_ascii=False) for skip in selection.skipped)
    job.write_lines(skipped, lines)
    job.write(plan, json.dumps(planned))
    job.record.facts = Examples(examples=examples.total())
    _warn(split, selection, options, len(examples))


def _write_ranges(
    job: Job[EgsPlanSettings], split: str, archive: Allocation, num_labels: int
) -> PlannedArchive:
    chunks = [(each.key, each.location, start, each.label) for each, start in archive.chunks]
    content = json.dumps([archive.frames, num_labels, chunks])
    name = digest(split, content)
    job.write(ranges_path(job.root, name), content)
    return PlannedArchive(archive.kind, archive.number, name)


def _nothing_usable(split: str, candidates: list[Candidate], options: EgsOptions) -> ArkwrightError:
    longest = max((each.frames for each in candidates), default=0)
    setting = "min_utterance_frames" if options.min_utterance_frames else "min_frames"
    least, unit = getattr(options, setting), "voiced frames" if options.vad else "frames"
    if longest < least:
        fault = f"egs.{setting} is {least}, but its longest utterance has {longest} {unit}"
    else:
        fault = (
            f"no speaker has egs.min_speaker_utterances ({options.min_speaker_utterances}) "
            f"utterances of at least {least} {unit}"
        )
    return ArkwrightError(f"Split {split} gives no speaker examples: {fault}.")


def _warn(split: str, selection: Selection, options: EgsOptions, speakers: int) -> None:
    lost = [skip for skip in selection.skipped if skip.kind == "speaker"]
    if lost:
        logger.warning(
            f"In split {split}, {len(lost):,} of {len(lost) + speakers:,} speakers give no "
            f"examples, such as {lost[0].key} ({lost[0].detail}). See {split}/egs/skipped.jsonl."
        )
    if speakers == 1:
        logger.warning(f"In split {split}, all examples are of one speaker.")
    if all(each.speaker == each.key for each in selection.training):
        logger.warning(f"Split {split} names no speakers, so each utterance has its own label.")
    if options.heldout_utterances and not selection.heldout:
        logger.warning(f"Split {split} is too small to hold out utterances for validation egs.")
