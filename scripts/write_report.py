"""Write report.html."""

from arkwright.report.page import write_report
from arkwright.report.results import ReportSettings, RunFacts
from arkwright.store.script import start_job

with start_job(ReportSettings, builds_tables=True) as job:
    write_report(job, RunFacts(job, job.input.provenance), job.output.report)
