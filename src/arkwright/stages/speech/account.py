"""A split's rejects, and the check that enough of it is left."""

import json
from collections import Counter

from arkwright.corpora.utterance import Reject
from arkwright.errors import ArkwrightError
from arkwright.reasons import DELIBERATE, Reason
from arkwright.stages.job import Job
from arkwright.stages.speech.accepted import use_decoded
from arkwright.stages.speech.chunk_index import Failure, read_tally
from arkwright.stages.speech.plan_files import Chunk, read_keys, read_part, read_plan, read_rejects

_TOP_REASONS, _EXAMPLES = 4, 3
# These can be mended without touching a file's size, time or mode, which is all that the plan sees.
_MAY_LIE_OUTSIDE_THE_DATA = {Reason.COMMAND_FAILED, Reason.UNREADABLE_AUDIO}


def account_for(job: Job, name: str) -> None:
    split = read_plan(job.root)[name]
    rejects = list(read_rejects(job.root, split))
    accepted, samples = 0, 0
    for chunk in split.chunks:
        tally = read_tally(use_decoded(job, chunk))
        accepted += len(tally.positions)
        samples += tally.num_samples
        if tally.rejected:
            rejects += _as_rejects(job, chunk, tally.rejected)
    if accepted + len(rejects) != split.entries:
        raise AssertionError(f"{split.entries} read, {accepted} accepted, {len(rejects)} rejected")
    rejects.sort()
    path = job.root / name / "rejects.jsonl"
    job.write_lines(path, map(_line, rejects))
    job.record.facts = {
        "input": split.entries,
        "accepted": accepted,
        "keys": accepted * len(split.speeds),
        "hours": samples / job.settings["sample_rate"] / 3600,
        "rejects": dict(Counter(reject.reason for reject in rejects).most_common()),
    }
    faulty = [reject for reject in rejects if reject.reason not in DELIBERATE]
    limit = job.settings["max_rejected"]
    if not split.entries:
        raise ArkwrightError(f"Split {name} is empty: its sources hold no utterances.")
    if not accepted:
        problem = f"Split {name} is empty: all {split.entries:,} of its utterances were rejected."
        raise ArkwrightError(f"{problem}\n{_explain(rejects)}\nAll of them are in {path}.")
    if len(faulty) / split.entries > limit:
        raise ArkwrightError(
            f"Split {name} has faults in {len(faulty):,} of {split.entries:,} entries "
            f"({len(faulty) / split.entries:.1%}), and filter.max_rejected allows {limit:.1%}.\n"
            f"{_explain(faulty)}\nAll of them are in {path}. Mend them, or raise the limit."
        )


def _as_rejects(job: Job, chunk: Chunk, failures: list[Failure]) -> list[Reject]:
    keys, sources = read_keys(job.root, chunk.audio), read_part(job.root, chunk.sources)
    return [
        Reject(keys[at], Reason(reason), detail, sources[at]) for at, reason, detail in failures
    ]


def _line(reject: Reject) -> str:
    line = json.dumps(reject._asdict(), ensure_ascii=False)
    # File names need not be valid Unicode, and some readers also end lines at U+2028.
    return line if line.isprintable() else json.dumps(reject._asdict())


def _explain(rejects: list[Reject]) -> str:
    lines = []
    counts = Counter(reject.reason for reject in rejects)
    for reason, count in counts.most_common(_TOP_REASONS):
        lines.append(f"  {reason}: {count:,}")
        examples = [reject for reject in rejects if reject.reason == reason][:_EXAMPLES]
        lines += [f"    {one.key} ({one.source}): {one.detail:.300}" for one in examples]
    if counts.keys() & _MAY_LIE_OUTSIDE_THE_DATA:
        lines.append("If a mended permission or program goes unnoticed, add: -R shards features")
    return "\n".join(lines)
