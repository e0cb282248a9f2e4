"""Fit the vocabulary to the training text, and number the speakers."""

from arkwright.speech.gather.vocab import VocabSettings, speaker_table, write_tokenizer
from arkwright.store.script import start_job

with start_job(VocabSettings) as job:
    write_tokenizer(job, job.input.tables, job.output.tokenizer)
    job.write_lines(job.output.speakers, speaker_table(job.input.manifests))
