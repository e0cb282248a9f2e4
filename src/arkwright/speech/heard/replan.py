"""A source's second plan: the outcomes of its batches, with the rejects of the first."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from arkwright.reasons import DELIBERATE
from arkwright.speech.heard.files import read_outcome
from arkwright.speech.heard.tasks import read_schedule
from arkwright.speech.plan.files import Plan, as_plan, read_rejected
from arkwright.store.job import Job

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReplanSettings:
    segmented: str
    """The record of a `segment` job, with `{order}` in it."""
    is_cut: bool


def replan_source(job: Job[ReplanSettings], first_plan: Path, schedule: Path, path: Path) -> None:
    orders, waits_for, _ = read_schedule(schedule)
    plans = {}
    for split, content in json.loads(first_plan.read_bytes()).items():
        first, outcomes = as_plan(content), []
        for order in orders[split]:
            record = job.root / job.settings.segmented.format(order=order)
            for used in (record, *(job.root / it for it in waits_for[order])):
                job.use(used)
            outcomes.append(read_outcome(record))
        rejected = first.entries - sum(chunk.size for chunk in first.chunks)
        plans[split] = Plan(
            rejected + sum(it.entries for it in outcomes),
            first.speeds,
            [chunk for it in outcomes for chunk in it.chunks],
            [*first.rejects, *(it.rejects for it in outcomes)],
            timelines=[it.timeline for it in outcomes if it.timeline],
        )
        if job.settings.is_cut:
            _warn_of_faults(job.root, split, plans[split])
    job.write(path, json.dumps(plans))


def _warn_of_faults(root: Path, split: str, plan: Plan) -> None:
    """A lost recording is one entry among thousands, which `filter.max_rejected` lets pass."""
    faults = [it for it in read_rejected(root, plan.rejects) if it.reason not in DELIBERATE]
    if faults:
        key, reason, detail, source = faults[0]
        logger.warning(
            f"Split {split} has faulty entries ({len(faults):,}) in a source with `segment`, where "
            f"one may be a whole recording. The first is {key} ({source}), {reason}: {detail:.300}"
        )
