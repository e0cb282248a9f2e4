"""Check that a split's files are aligned, and cut them into chunks."""

from arkwright.parallel.plan import PairPlanSettings, plan_pairs
from arkwright.store.script import start_job

with start_job(PairPlanSettings) as job:
    plan_pairs(job, job.wildcards.pairs, job.output.plan)
