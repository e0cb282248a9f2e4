"""Check a translation split's rejects, and write its ids and statistics."""

from arkwright.parallel.split import PairSplit, PairSplitSettings
from arkwright.store.script import start_job

with start_job(PairSplitSettings) as job:
    PairSplit(job, job.input.plan, job.input.fit_on).write_pairs(
        job.input.rejects,
        job.input.training,
        index=job.output.kept,
        ids=job.output.ids,
        offsets=job.output.offsets,
        info=job.output.info,
        statistics=job.output.statistics,
    )
