"""Compute one chunk's features and CMVN sums."""

from arkwright.speech.chunk.early import take_over
from arkwright.speech.chunk.extract import ExtractSettings, extract_chunk
from arkwright.speech.chunk.reuse import reuse_features
from arkwright.store.script import start_job

with start_job(ExtractSettings) as job:
    if job.input.same_features:
        reuse_features(job, job.wildcards.audio, job.input.same_features[0])
    elif not take_over(job, job.input.shards):
        extract_chunk(job, job.wildcards.audio, job.input.shards)
