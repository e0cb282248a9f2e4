"""Count what the training splits share with the others."""

from arkwright.speech.gather.leakage import LeakageSettings, check_leakage
from arkwright.store.script import start_job

with start_job(LeakageSettings) as job:
    check_leakage(job, job.input.training, job.input.evaluation, job.output.overlaps)
