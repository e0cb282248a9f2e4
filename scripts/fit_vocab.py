"""Fit the vocabulary to the training text, and number the speakers."""

from arkwright.speech.gather.lines import write_list
from arkwright.speech.gather.vocab import VocabSettings, speaker_table, write_tokenizer
from arkwright.store.script import start_job

with start_job(VocabSettings, builds_tables=True) as job:
    write_tokenizer(job, job.input.tables, job.output.tokenizer)
    write_list(job, job.output.speakers, speaker_table(job.input.manifests))
