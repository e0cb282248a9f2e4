"""What ends a run: its warnings, what the report says to fix, and a table of the splits."""

import textwrap
from pathlib import Path

from arkwright.store.facts import Accounted, EncodedPairs, Published, Reported, Segmented, Tokens
from arkwright.store.names import RECORDS
from arkwright.store.records import Record, read_record
from arkwright.store.script import for_terminal

_LONGEST_LINE = 200


def summarize(root: Path, paths: list[Path]) -> str:
    """`paths` are the records of the run's jobs, whether they ran or were up to date."""
    by_step: dict[str, dict[str, Record]] = {}
    for path in sorted(it for it in paths if it.is_relative_to(root / RECORDS) and it.exists()):
        step, _, scope = str(path.relative_to(root / RECORDS).with_suffix("")).partition("/")
        by_step.setdefault(step, {})[scope] = read_record(path)
    warnings = (it for of in by_step.values() for record in of.values() for it in record.warnings)
    notes = [f"Warning: {warning}" for warning in dict.fromkeys(warnings)]
    for report in by_step.get("write_report", {}).values():
        notes += [f"Fix: {line} (see report.html)" for line in report.found(Reported)["fix"]]
    tokens = {name: it.found(Tokens) for name, it in by_step.get("token_ids", {}).items()}
    speech, pairs = by_step.get("write_manifest", {}), by_step.get("parallel_split", {})
    blocks = [
        [
            line
            for note in notes
            for line in textwrap.wrap(note, _LONGEST_LINE, subsequent_indent="  ")
        ],
        _table(
            ["split", "hours", "input", "accepted", "with copies", "unknown tokens", "rejects"],
            [
                _split_row(name, it.found(Accounted), tokens.get(name))
                for name, it in speech.items()
            ],
        ),
        [
            _hours_line(name, it.found(Segmented))
            for name, it in by_step.get("account", {}).items()
            if it.facts
        ],
        _table(
            ["parallel text", "input", "accepted", "unknown tokens", "rejects"],
            [_parallel_row(name, it.found(EncodedPairs)) for name, it in pairs.items()],
        ),
        [f"The results are in {root}."],
        [_published(it.found(Published)) for it in by_step.get("publish", {}).values()],
    ]
    return for_terminal("".join("\n" + "\n".join(lines) + "\n" for lines in blocks if lines))


def _published(facts: Published) -> str:
    sent = f"{facts['sent']:,} of {facts['files']:,} files ({facts['size'] / 1e6:,.1f} MB)"
    return f"Published to {facts['to']}: {sent} had to be sent."


def _split_row(name: str, facts: Accounted, tokens: Tokens | None) -> list[str]:
    counts = (f"{count:,}" for count in (facts["input"], facts["accepted"], facts["keys"]))
    return [name, f"{facts['hours']:,.3f}", *counts, _unknown(tokens), _rejects(facts["rejects"])]


def _hours_line(name: str, facts: Segmented) -> str:
    unit, size = ("h", 3600) if facts["seconds"] >= 3600 else ("s", 1)
    parts = {"kept": facts["kept_seconds"], **facts["rejected_seconds"]}
    spelt = " + ".join(f"{seconds / size:,.2f} {what}" for what, seconds in parts.items())
    return f"{name}: {facts['seconds'] / size:,.2f} {unit} of recordings were cut = {spelt}"


def _parallel_row(name: str, facts: EncodedPairs) -> list[str]:
    counts = (f"{count:,}" for count in (facts["read"], facts["accepted"]))
    return [name, *counts, _unknown(facts), _rejects(facts["rejects"])]


def _unknown(facts: Tokens | EncodedPairs | None) -> str:
    return f"{facts['unknown'] / facts['tokens']:.2%}" if facts and facts["tokens"] else "-"


def _rejects(counts: dict[str, int]) -> str:
    return ", ".join(f"{reason} {count:,}" for reason, count in counts.items()) or "none"


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    """Names to the left and numbers to the right; the last column runs free."""
    rows = [header, *rows] if rows else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), last])
        for name, *numbers, last in rows
    ]
