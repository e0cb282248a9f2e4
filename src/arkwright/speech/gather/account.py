"""A split's rejects: those of its plan, and those that decoding found. Also its quirks."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from arkwright.audio.quirks import DESCRIPTIONS, Quirk
from arkwright.manifest.rejects import Reject, reject_lines
from arkwright.reasons import Reason
from arkwright.speech.chunk.index import count_index
from arkwright.speech.plan.files import Plan, chunk_records, read_keys, read_part, read_rejected
from arkwright.store.facts import Decoded
from arkwright.store.job import Job

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AccountSettings:
    decoded: str


def account_for(job: Job[AccountSettings], plan: Plan, path: Path) -> None:
    rejects, accepted = list(read_rejected(job.root, plan.rejects)), 0
    records = chunk_records(job.root, job.settings.decoded, plan)
    quirks, examples = Counter[str](), dict[str, str]()
    for chunk, record in zip(plan.chunks, records, strict=True):
        if job.use(record).found(Decoded).get("flawless") == chunk.size:
            accepted += chunk.size
            continue
        count, odd, failures = count_index(record)
        accepted += count
        if failures or odd:
            keys, sources = read_keys(job.root, chunk.audio), read_part(job.root, chunk.sources)
            rejects += [Reject(keys[at], Reason(it), why, sources[at]) for at, it, why in failures]
            for measured in odd:
                quirks.update(measured.quirks)
                at = measured.position
                for quirk in measured.quirks:
                    examples.setdefault(quirk, f"{keys[at]} ({sources[at]})")
    if accepted + len(rejects) != plan.entries:
        raise AssertionError(f"{plan.entries} read, {accepted} accepted, {len(rejects)} rejected")
    for quirk, count in sorted(quirks.items()):
        logger.warning(
            f"Split {job.wildcards.split} accepted {count:,} of its utterances with "
            f"{DESCRIPTIONS[Quirk(quirk)]}. Example: {examples[quirk]}"
        )
    places = None
    if plan.timelines:
        from arkwright.speech.gather.hours import account_for_hours

        places, job.record.facts = account_for_hours(job.root, plan.timelines, rejects)
    job.write_lines(path, reject_lines(sorted(rejects), places=places))
