"""Turn one chunk of sentence pairs into token ids."""

from arkwright.parallel.chunks import EncodeSettings, encode_chunk
from arkwright.store.script import start_job

with start_job(EncodeSettings) as job:
    encode_chunk(job, job.input.cleaned, job.input.fitted)
