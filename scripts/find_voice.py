"""Find where someone speaks in some stretches."""

from arkwright.speech.heard.listen import find_voice
from arkwright.store.script import start_job

with start_job(dict) as job:
    find_voice(job, job.wildcards.task)
