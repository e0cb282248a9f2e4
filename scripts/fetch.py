"""Fetch one file of a source."""

from arkwright.speech.plan.copies import FetchSettings, fetch_file
from arkwright.store.script import start_job

with start_job(FetchSettings) as job:
    fetch_file(job)
