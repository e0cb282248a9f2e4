"""`report.html`: one file that loads nothing and runs nothing."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from markupsafe import Markup

from arkwright.report.findings import Finding, examine
from arkwright.report.markup import Content, code, figures, prose, table, tag
from arkwright.report.overview import MOST_DETAILED
from arkwright.report.players import Players
from arkwright.report.results import Results
from arkwright.report.run_section import provenance_section, time_section
from arkwright.report.speech_section import speech_section
from arkwright.report.survey.checks import Level
from arkwright.report.translation_section import translation_section
from arkwright.report.wording import listing, percent, timespan
from arkwright.stages.job import Job

_VERDICTS = {Level.FIX: "{} to fix", Level.CHECK: "{} to check", Level.NOTE: "{} to note"}
_SPLITS_NAMED, _FEW_FINDINGS = 4, 2


def write_report(job: Job) -> None:
    job.write(job.root / "report.html", render(Results(job)))


def render(results: Results) -> str:
    findings, passed = examine(results)
    # Every split gets its first sample before any gets a second.
    in_turns = zip_longest(*(split.survey.samples for split in results.speech[:MOST_DETAILED]))
    wanted = chain((finding.worst for finding in findings), *in_turns)
    players = Players(results.root, filter(None, wanted))
    sections: dict[str, Content] = {"Needs attention": _attention(findings, passed, players)}
    if results.speech:
        sections["Speech"] = speech_section(results, players)
    if results.pairs:
        sections["Translation"] = translation_section(results.pairs)
    sections["Time per stage"] = time_section(results.records)
    sections["Provenance"] = provenance_section(results.provenance)
    anchors = {title: title.lower().replace(" ", "-") for title in sections}
    header = tag(
        "header",
        tag("h1", "Corpus report"),
        tag("p.note", "Arkwright · ", code(os.path.abspath(results.root), 120)),
        figures(_totals(results)),
        tag("nav", (tag("a", title, href=f"#{anchor}") for title, anchor in anchors.items())),
    )
    main = (tag("section", tag("h2", one), sections[one], id=anchors[one]) for one in sections)
    body = tag("body", header, tag("main", main))
    return f"<!doctype html>\n{tag('html', _head(results.root), body, lang='en')}\n"


def _head(root: Path) -> Markup:
    style = Path(__file__).with_name("templates").joinpath("style.css").read_text(encoding="utf-8")
    checksum = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{checksum}'; img-src data:; media-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Corpus report: {'/'.join(Path(os.path.abspath(root)).parts[-2:])}"),
        tag("link", rel="icon", href="data:,"),
        tag("style", Markup(style)),
    )


def _totals(results: Results) -> Iterator[tuple[str, str]]:
    speech, pairs = results.speech, results.pairs
    if speech:
        yield "Audio", timespan(sum(split.survey.seconds for split in speech))
        yield "Utterances", f"{sum(split.accepted for split in speech):,}"
    if any(split.tokens["tokens"] for split in speech):
        yield "Vocabulary", f"{results.facts('fit_vocab')['size']:,}"
    if pairs:
        yield "Sentence pairs", f"{sum(split.accepted for split in pairs):,}"
    yield "Splits", f"{len(speech) + len(pairs):,}"
    counts = [(one.read, one.accepted) for one in speech] + [
        (one.read, one.accepted) for one in pairs
    ]
    read, accepted = map(sum, zip(*counts, strict=True))
    yield "Rejected", percent(read - accepted, read)


def _attention(findings: list[Finding], passed: list[str], players: Players) -> Content:
    levels = Counter(finding.level for finding in findings)
    verdict = ", ".join(_VERDICTS[level].format(count) for level, count in levels.items())
    is_open = len(findings) <= _FEW_FINDINGS
    items = (_finding(finding, players, is_open) for finding in findings)
    chips = tag("ul.chips.passed", (tag("li", f"No {name.lower()}") for name in passed))
    return [
        tag("p.verdict", f"{verdict}.", None if is_open else " Open one for examples.")
        if findings
        else tag("p.verdict.clear", "Nothing needs attention."),
        tag("div.findings", items) if findings else None,
        [tag("h4", "Checks passed"), chips] if passed else None,
    ]


def _finding(finding: Finding, players: Players, is_open: bool) -> Markup:
    summary = tag(
        "summary",
        tag("span.badge", finding.level.name.title()),
        tag("b", finding.title),
        tag("span.amount", finding.amount),
        tag("small", listing(finding.splits, _SPLITS_NAMED)),
    )
    rest = finding.count - len(finding.rows)
    cards = players.cards([finding.worst])
    hint = prose("`arkwright show RESULTS KEY --wav FILE` writes the audio of any of these.")
    body = tag(
        "div.explained",
        tag("p", prose(finding.advice)),
        table(finding.header, finding.rows, numbers=False),
        tag("p.note", f"And {rest:,} more.") if rest else None,
        [tag("h4", "The worst case"), cards, tag("p.note", hint)] if cards else None,
    )
    element = f"details.finding.{finding.level.name.lower()}-level"
    return tag(element, summary, body, open="" if is_open else None)
