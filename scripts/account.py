"""Write a split's rejects."""

from arkwright.speech.gather.account import AccountSettings, account_for
from arkwright.speech.plan.files import read_plan
from arkwright.store.script import start_job

with start_job(AccountSettings) as job:
    account_for(job, read_plan(job.input.plan), job.output.rejects)
