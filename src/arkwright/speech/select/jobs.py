"""The jobs of `select`: the shortlist says what to measure, and the split's plan chooses."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.config.select import SUBSETS, SelectOptions
from arkwright.errors import ArkwrightError
from arkwright.manifest.heard import HEARD
from arkwright.manifest.measures import MEASURES
from arkwright.manifest.rejects import Sample
from arkwright.manifest.typed import field_table
from arkwright.reasons import DELIBERATE, Reason
from arkwright.speech.chunk.index import count_index
from arkwright.speech.plan.files import Plan, chunk_records, read_plan, read_rejected
from arkwright.speech.plan.split import join
from arkwright.speech.select import clauses
from arkwright.speech.select.choice import Choice
from arkwright.speech.select.condition import BadCondition, Condition, Names
from arkwright.speech.select.given import KeyFinder, join_scores, read_listed, read_scores
from arkwright.speech.select.narrow import narrow
from arkwright.speech.select.rows import NEED_AUDIO, Rows
from arkwright.speech.select.settings import Selection
from arkwright.store.facts import Selected
from arkwright.store.job import Job
from arkwright.store.names import candidates_path

logger = logging.getLogger(__name__)


def try_where(
    job: Job[Any], selection: Selection, split: str, portions: list[Plan], path: Path
) -> None:
    """Before recognition, only the names and types of the columns are known."""
    rows = Rows(job.root, [it for plan in portions for it in plan.chunks], selection.framing)
    scores = (field for it in selection.options.scores for field in read_scores(it).table.schema)
    rows.brought = pa.schema([*HEARD, *(it for it in scores if it.name not in HEARD.names)])
    if len(rows):
        with _condition(split, selection.options.where or "", rows) as (condition, wanted):
            fields = field_table(rows.fields(), set(map(str.lower, wanted.field)))
            condition.judge(rows.schema.empty_table().select(wanted.manifest), fields[:0], 0)
    job.write(path, json.dumps(rows.schema.names))


def write_shortlist(
    job: Job[Any], selection: Selection, split: str, portions: list[Plan], path: Path
) -> None:
    """A plan of the chunks to measure. It tries `where` first, on what is known without audio."""
    plan = join(job.root, split, portions)
    finder = KeyFinder(split, Rows(job.root, plan.chunks, selection.framing), plan)
    choice = _listed(finder, selection.options)
    is_in, rows = choice.is_in, choice.rows
    needs_audio = selection.options.needs_audio or "audio" in selection.unshared
    if (text := selection.options.where) is not None and len(rows):
        with _condition(split, text, rows) as (condition, wanted):
            needs_audio |= not NEED_AUDIO.isdisjoint(wanted.manifest)
            clauses.where(choice, condition, wanted)
    chunks = [part.chunk for part in rows.parts() if needs_audio and is_in[part.span].any()]
    job.write(path, json.dumps(plan._replace(chunks=chunks)))


def select(
    job: Job[Any],
    selection: Selection,
    split: str,
    portions: list[Plan],
    shortlist: list[Path],
    evaluation: list[Path],
) -> Plan:
    """`shortlist` has one path, if the split has one. `evaluation` are manifests."""
    plan, options = join(job.root, split, portions), selection.options
    rows = Rows(job.root, plan.chunks, selection.framing)
    finder = KeyFinder(split, rows, plan)
    choice = _listed(finder, options)
    wanted = choice.is_in
    for measured in map(read_plan, shortlist):
        records = chunk_records(job.root, selection.measured, measured)
        rows.measured = dict(zip((it.audio for it in measured.chunks), records, strict=True))
    if rows.measured:
        _take_measurements(job, choice)
    if rows.measured or options.where is not None:
        _write_candidates(job, choice, candidates_path(job.root, split))
    if options.where is not None and len(rows):
        with _condition(split, options.where, rows) as (condition, names):
            if unknown := clauses.where(choice, condition, names):
                logger.warning(
                    f"Split {split} loses {unknown:,} of its utterances as `where` met a missing "
                    "value. To keep those, write as in `x > 1 OR x IS NULL`."
                )
    for kind in selection.unshared:
        clauses.unshared(choice, kind, evaluation)
    for kind in sorted(set(options.unique)):
        clauses.unique(choice, kind)
    if options.max_speaker_hours:
        clauses.cap_speakers(choice, options.max_speaker_hours, selection.seed)
    for unit in SUBSETS:
        if size := getattr(options, unit):
            clauses.subset(choice, split, unit, size, selection.seed)

    sources = [number for number, it in enumerate(portions) for _ in it.chunks]
    added = [*rows.brought.names, *(MEASURES if rows.measured else ()), *rows.scores.column_names]
    chunks, rejects = narrow(job, choice, sources, added, selection.chunk_utterances)
    job.record.facts = Selected(steps=choice.steps())
    opened = wanted if rows.measured else choice.is_in
    sample = _sample(finder, plan, options, int(wanted.sum()), int(opened.sum()))
    return plan._replace(chunks=chunks, rejects=[*plan.rejects, *rejects], sample=sample)


def _listed(finder: KeyFinder, options: SelectOptions) -> Choice:
    """With the scores joined, and `include` and `exclude` applied."""
    choice = Choice(finder.rows)
    finder.rows.scores = join_scores(finder, options.scores)
    if options.include:
        clauses.include(choice, finder, options.include)
    for path in options.exclude:
        clauses.exclude(choice, finder, path)
    return choice


@contextmanager
def _condition(split: str, text: str, rows: Rows) -> Iterator[tuple[Condition, Names]]:
    known = Names(rows.schema.names, rows.field_names())
    try:
        condition = Condition(text)
        yield condition, condition.wants(known)
    except BadCondition as error:
        raise ArkwrightError(f"splits.{split}.select.where: {error}\n{known}") from None


def _take_measurements(job: Job[Any], choice: Choice) -> None:
    is_in, failures = choice.is_in, {}
    for part in choice.rows.parts():
        if part.record is None:
            if is_in[part.span].any():
                raise ArkwrightError("A list of keys has changed since the run began. Run again.")
            continue
        job.use(part.record)
        for at, reason, detail in count_index(part.record)[2]:
            failures[part.start + at] = (Reason(reason), detail)
        choice.seconds[part.span] = part.table(["duration"])[0].fill_null(0).to_numpy()
    choice.fail(failures)


def _write_candidates(job: Job[Any], choice: Choice, path: Path) -> None:
    """The rows that reach `where`, for `arkwright select` and `query`."""
    is_in, schema = choice.is_in, choice.rows.schema
    with (
        job.create_by_name(path) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=False, write_statistics=False) as file,
    ):
        for part in (part for part in choice.rows.parts() if is_in[part.span].any()):
            file.write_table(part.table(schema.names).filter(is_in[part.span]))


def _sample(
    finder: KeyFinder, plan: Plan, options: SelectOptions, wanted: int, opened: int
) -> Sample:
    """`wanted` rows passed `include` and `exclude`, and the audio of `opened` is decoded."""
    early = list(read_rejected(finder.rows.root, plan.rejects))
    keys = {it.key for it in early}
    if early and options.include:
        keys &= {key for path in options.include for key in read_listed(finder, path)[0].tolist()}
    if early:
        keys -= {key for path in options.exclude for key in read_listed(finder, path)[0].tolist()}
    # A bad entry's key may be a stand-in, which no list of wanted keys could name.
    counted = [it.reason for it in early if it.key in keys or it.reason == Reason.BAD_ENTRY]
    total = max(wanted + len(counted), 1)
    return Sample(
        sum(it.reason not in DELIBERATE for it in early),
        sum(reason not in DELIBERATE for reason in counted) / total,
        wanted / max(opened, 1) / total,
    )
