"""Write a split's seven-field feature list."""

from arkwright.speech.gather.lines import write_list
from arkwright.speech.gather.tokens import FeatureTokenSettings, feature_list
from arkwright.store.script import start_job

with start_job(FeatureTokenSettings, builds_tables=True) as job:
    job.use_as("feature_lists")
    lines = feature_list(job.settings, job.input.manifest, job.input.tokens, job.input.places)
    write_list(job, job.output.format_feats_data, lines)
