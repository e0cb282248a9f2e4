"""Write the rejects of a translation split."""

from arkwright.parallel.split import PairSplit, PairSplitSettings
from arkwright.store.script import start_job

with start_job(PairSplitSettings) as job:
    PairSplit(job, job.input.plan, job.input.fit_on).write_rejects(job.output.rejects)
