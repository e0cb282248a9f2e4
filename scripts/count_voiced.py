"""Count the voiced frames of a chunk's utterances."""

from arkwright.egs.voiced import VoicedSettings, count_voiced
from arkwright.store.script import start_job

with start_job(VoicedSettings) as job:
    count_voiced(job, job.input.features)
