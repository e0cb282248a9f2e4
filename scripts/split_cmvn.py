"""Merge a split's CMVN sums by speaker, and list them by utterance."""

from arkwright.speech.gather.cmvn import SplitCmvnSettings, by_speaker, by_utterance, write_keyed
from arkwright.speech.plan.files import read_plan
from arkwright.store.script import start_job

with start_job(SplitCmvnSettings, builds_tables=True) as job:
    plan = read_plan(job.input.plan)
    if job.output.by_speaker:
        statistics = by_speaker(job, plan, job.input.manifest, job.input.tables)
        write_keyed(job, statistics, *job.output.by_speaker)
    if job.output.by_utterance:
        write_keyed(job, by_utterance(job, plan), *job.output.by_utterance)
