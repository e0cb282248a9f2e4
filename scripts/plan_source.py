"""Read one source, and cut it into chunks."""

from arkwright.speech.chunk.older import OlderChunks
from arkwright.speech.plan.source import SourceSettings, plan_source
from arkwright.store.script import start_job

with start_job(SourceSettings) as job:
    older = OlderChunks(job.root)
    plan_source(job, job.output.plan, job.output.watchlist, older.withdraw_if_wrong)
