"""`report.html`: one file that loads nothing and runs nothing. `templates/` has its markup."""

import base64
import hashlib
import json
import os
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2
from markupsafe import Markup

from arkwright.manifest.measures import MEASURES
from arkwright.manifest.reader import read_schema
from arkwright.report import plots, wording
from arkwright.report.findings import Finding, examine
from arkwright.report.preview import preview
from arkwright.report.results import ReportSettings, RunFacts
from arkwright.report.survey.checks import Level
from arkwright.report.survey.distribution import from_tally
from arkwright.store.facts import Reported
from arkwright.store.job import Job
from arkwright.store.names import STAGE_VERSIONS

if TYPE_CHECKING:
    from arkwright.report.heard.section import Section

_FOLDER = Path(__file__).with_name("templates")
_MOST_DETAILED = 20
_MOST_PLAYERS, _PLAYER_BYTES = 24, 3_000_000


class Report(NamedTuple):
    html: str
    fix: list[str]
    """A line of plain text for each finding of the level Fix."""


def write_report(job: Job[ReportSettings], results: RunFacts, path: Path) -> None:
    report = render(results)
    job.write(path, report.html)
    job.record.facts = Reported(fix=report.fix)


def render(results: RunFacts) -> Report:
    findings, passed = examine(results)
    templates, style = _environment(), (_FOLDER / "style.css").read_text(encoding="utf-8")
    heard = _heard(results)
    room = _PLAYER_BYTES - sum(len(it.opus_base64) for it in (heard.worst if heard else ()))
    html = templates.get_template("report.html").render(
        results=results,
        findings=findings,
        passed=passed,
        players=_players(templates.get_template("player.html"), results, findings, room),
        heard=heard,
        global_cmvn=results.global_cmvn,
        folder=Path(os.path.abspath(results.root)),
        config=json.dumps(results.config, indent=2, ensure_ascii=False),
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    return Report(html, [one.headline for one in findings if one.level == Level.FIX])


def _heard(results: RunFacts) -> "Section | None":
    splits = [
        split
        for split in results.speech
        if split.cut or "text_origin" in read_schema(split.folder / "manifest.parquet").names
    ]
    if splits:
        from arkwright.report.heard.section import section

        return section(results.root, splits)
    return None


def _players(
    template: jinja2.Template, results: RunFacts, findings: list[Finding], room: int
) -> dict[int, Markup]:
    """By the `id` of their rows, for as long as there is room."""
    # Every split gets its first sample before any gets a second.
    in_turns = zip_longest(*(split.survey.samples for split in results.speech[:_MOST_DETAILED]))
    wanted = filter(None, chain((finding.worst for finding in findings), *in_turns))
    players = {}
    for row in islice(wanted, _MOST_PLAYERS):
        player = template.render(row=row, preview=preview(results.root, row))
        room -= len(player)
        if room < 0:
            break
        players[id(row)] = Markup(player)
    return players


def _environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        finalize=_readable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # each template is compiled for one use
    )
    templates.globals.update(words=wording, geometry=plots, from_tally=from_tally, id=id)
    templates.globals.update(MOST_DETAILED=_MOST_DETAILED, STAGES=STAGE_VERSIONS, UNITS=MEASURES)
    return templates


def _readable(value: object) -> str:
    """What any `{{ value }}` prints, before it is escaped."""
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
    return value if isinstance(value, Markup) else wording.visible(str(value))
