"""Record what made the results."""

from arkwright.report.provenance import ProvenanceSettings, write_provenance
from arkwright.store.script import start_job

with start_job(ProvenanceSettings) as job:
    write_provenance(job, job.output.provenance)
