"""Decode a batch's recordings, to name their stretches."""

from arkwright.speech.heard.survey import survey
from arkwright.store.script import start_job

with start_job(dict) as job:
    survey(job, job.wildcards.tracks)
