"""Merge the training splits' CMVN sums."""

from arkwright.speech.gather.cmvn import GlobalCmvnSettings, write_global
from arkwright.speech.plan.files import read_plan
from arkwright.store.script import start_job

with start_job(GlobalCmvnSettings) as job:
    out, plans = job.output, list(map(read_plan, job.input.plans))
    write_global(
        job, plans, {"json": out.json, "text": out.text, "binary": out.binary, "npy": out.npy}
    )
