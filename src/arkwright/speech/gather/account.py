"""A split's rejects: those of its plan, and those that decoding found."""

from dataclasses import dataclass
from pathlib import Path

from arkwright.manifest.rejects import Reject, reject_lines
from arkwright.reasons import Reason
from arkwright.speech.chunk.index import count_index
from arkwright.speech.plan.files import Plan, chunk_records, read_keys, read_part, read_rejected
from arkwright.store.job import Job


@dataclass(frozen=True)
class AccountSettings:
    decoded: str


def account_for(job: Job[AccountSettings], plan: Plan, path: Path) -> None:
    rejects, accepted = list(read_rejected(job.root, plan.rejects)), 0
    records = chunk_records(job.root, job.settings.decoded, plan)
    for chunk, record in zip(plan.chunks, records, strict=True):
        job.use(record)
        count, failures = count_index(record)
        accepted += count
        if failures:
            keys, sources = read_keys(job.root, chunk.audio), read_part(job.root, chunk.sources)
            rejects += [Reject(keys[at], Reason(it), why, sources[at]) for at, it, why in failures]
    if accepted + len(rejects) != plan.entries:
        raise AssertionError(f"{plan.entries} read, {accepted} accepted, {len(rejects)} rejected")
    job.write_lines(path, reject_lines(sorted(rejects)))
