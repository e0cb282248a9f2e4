"""Check a split's rejects, and write its manifest."""

from arkwright.speech.gather.manifest import ManifestSettings, write_manifest
from arkwright.speech.plan.files import read_plan
from arkwright.store.script import start_job

with start_job(ManifestSettings, builds_tables=True) as job:
    write_manifest(
        job,
        job.wildcards.split,
        read_plan(job.input.plan),
        job.input.rejects,
        job.output.manifest,
        job.output.tables,
    )
