"""Write a split's tables of features."""

from arkwright.speech.gather.feature_lists import FeatureListSettings, feats_scp, write_places
from arkwright.speech.gather.lines import write_list
from arkwright.speech.gather.lists import keyed
from arkwright.speech.plan.files import read_plan
from arkwright.store.script import start_job

with start_job(FeatureListSettings, builds_tables=True) as job:
    write_places(job, read_plan(job.input.plan), job.input.manifest, job.output.places)
    write_list(job, job.output.feats_scp, feats_scp(job.settings, job.output.places))
    write_list(job, job.output.utt2num_frames, keyed(job.input.manifest, "num_frames"))
    job.write_lines(job.output.frame_shift, [str(job.settings.frame_shift)])
