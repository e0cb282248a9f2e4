"""Make a translation corpus's vocabularies."""

from arkwright.parallel.vocabularies import FitSettings, fit_vocabularies
from arkwright.store.script import start_job

with start_job(FitSettings) as job:
    fit_vocabularies(job)
