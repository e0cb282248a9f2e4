"""List a split's training archives, and join those for diagnostics."""

from arkwright.egs.archives import EgsListSettings, scp_lines, write_egs_list
from arkwright.egs.plan_files import DIAGNOSTIC, VALIDATION, read_archives
from arkwright.store.script import start_job

with start_job(EgsListSettings) as job:
    planned = read_archives(job.input.egs_plan)
    job.write_lines(job.output.valid, scp_lines(job, planned, VALIDATION))
    job.write_lines(job.output.train, scp_lines(job, planned, DIAGNOSTIC))
    job.write_lines(job.output.combine, scp_lines(job, planned, DIAGNOSTIC))
    write_egs_list(job, planned, job.output.egs_list)
