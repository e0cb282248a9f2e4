"""Choose the stretches of a split's speaker examples, and describe them."""

from arkwright.egs.plan import EgsPlanSettings, plan_egs, read_candidates
from arkwright.speech.plan.files import read_plan
from arkwright.store.script import start_job

with start_job(EgsPlanSettings) as job:
    plan_egs(
        job,
        job.wildcards.split,
        read_candidates(job, read_plan(job.input.plan), job.input.manifest, job.input.places),
        plan=job.output.egs_plan,
        info=job.output.info,
        pdf2num=job.output.pdf2num,
        valid_uttlist=job.output.valid_uttlist,
        skipped=job.output.skipped,
    )
