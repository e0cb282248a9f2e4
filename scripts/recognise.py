"""Hear the words in some stretches."""

from arkwright.speech.heard.listen import RecogniseSettings, recognise
from arkwright.store.script import start_job

with start_job(RecogniseSettings) as job:
    recognise(job, job.wildcards.task)
