"""Link a source's fetched files under their own names."""

from arkwright.speech.plan.mirror import MirrorSettings, make_mirror
from arkwright.store.script import start_job

with start_job(MirrorSettings) as job:
    make_mirror(job, job.output.links)
