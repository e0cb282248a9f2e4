"""What became of one utterance, in words."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from arkwright.formats.tables import read_keyed
from arkwright.manifest.fields import CATEGORIES
from arkwright.manifest.reader import Row
from arkwright.manifest.rejects import Place
from arkwright.manifest.schema import SCHEMA
from arkwright.report.planned import Planned
from arkwright.report.rejects import EXPLANATIONS
from arkwright.report.show.lookup import Outcome
from arkwright.report.survey.checks import CHECKS, OPTIONAL_COLUMNS, describe_peak, measure
from arkwright.report.wording import audio_format, counted, visible
from arkwright.text.saved import load_tokenizer

Lines = Iterator[tuple[str, str | None]]


def describe(root: Path, outcome: Outcome) -> str:
    parts = []
    if outcome.copies:
        row = outcome.copies[0]
        parts.append(
            _block(f"{row['key']}: accepted in {outcome.split}", _accepted(root, outcome, row))
        )
    for key, reason, detail, source in outcome.rejects:
        meaning, remedy = EXPLANATIONS[reason]
        lines = [("reason", f"{reason} ({meaning})"), ("detail", detail), ("listed at", source)]
        known = _planned(outcome.planned) if outcome.planned else _placed(outcome.place)
        heading = f"{key}: rejected from {outcome.split}"
        parts.append(_block(heading, iter([*lines, *known, ("advice", remedy)])))
    return "\n\n".join(parts)


def _block(heading: str, lines: Lines) -> str:
    rows = (f"  {label:<10} {value}" for label, value in lines if value)
    return "\n".join(map(visible, [heading, *rows]))


def _accepted(root: Path, outcome: Outcome, row: Row) -> Lines:
    folder, key = root / outcome.split, row["key"]
    yield "speaker", row["speaker"]
    yield "text", row["text"]
    yield from _heard(row)
    if ids := _look_up(folder / "token_ids", key):
        yield "tokens", " ".join(load_tokenizer(root / "vocab").tokenize(row["text"] or ""))
        yield "token ids", ids
    yield from ((name, row[name]) for name in (*CATEGORIES, "extra"))
    samples = counted(row["num_samples"], "sample")
    yield "duration", f"{row['duration']:.3f} s, {samples} at {row['sample_rate']} Hz"
    if row["speed"] != 1:
        yield "speed", f"{row['speed']} times that of {row['original_key']}"
    yield "copies", ", ".join(copy["key"] for copy in outcome.copies[1:])
    yield "listed at", row["source"]
    if row.get("recording"):
        span = row["recording_start"], row["recording_end"], row["recording_channel"]
        yield "recording", _place(row["recording"], *span)
    else:
        yield "recording", _place(row["audio_path"], row["start"], row["end"], row["channel"])
    yield "format", audio_format(row["source_codec"], row["source_rate"], row["source_channels"])
    yield "level", f"{describe_peak(row['peak'])}, {counted(row['clipped'], 'sample')} clipped"
    if row["shard"]:
        yield "shard", f"{row['shard']}:{row['audio_offset']} ({row['audio_size']:,} bytes)"
    if place := _look_up(folder / "feats.scp", key):
        yield "features", f"{place} ({counted(row['num_frames'], 'frame')})"
    schema = pa.schema([*SCHEMA, *((name, pa.float64()) for name in OPTIONAL_COLUMNS)])
    measures = measure(pa.RecordBatch.from_pylist([row], schema))
    for check in CHECKS:
        if check.select(measures)[0]:
            yield "attention", f"{check.title}: {check.describe(check.badness(measures)[0])}"


def _planned(planned: Planned) -> Lines:
    _, source, span = planned.entry
    yield "speaker", planned.labels.speaker
    yield "text", planned.labels.text
    yield from _heard(planned.columns)
    path = f"{source.location}#{source.offset}" if source.is_cell else source.location
    yield "command" if source.is_command else "recording", _place(path, *span)


def _placed(place: Place | None) -> Lines:
    if place:
        yield "text", place.text
        yield "recording", _place(place.recording, place.start, place.end, place.channel)


def _heard(columns: Row) -> Lines:
    if columns.get("text_origin") == "model":
        yield "origin", "model-labelled"
    elif columns.get("asr_cer") is not None:
        yield "heard", columns["asr_text"] or "(nothing)"
        yield "asr_cer", f"{columns['asr_cer']:.3f}"


def _place(path: str, start: float | None, end: float | None, channel: int | None) -> str:
    if channel is not None:
        path = f"{path}, channel {channel}"
    if end is not None:
        return f"{path}, from {start} to {end} s"
    return f"{path}, from {start} s" if start else path


def _look_up(table: Path, key: str) -> str | None:
    """None too if the table's stage is switched off or has not run."""
    entries = read_keyed(table) if table.exists() else ()
    return next((value for _, name, value in entries if name == key), None)
