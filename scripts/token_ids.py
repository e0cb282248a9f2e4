"""Tokenise a split's transcripts, and write the lists of their ids."""

from arkwright.speech.gather.lines import write_list
from arkwright.speech.gather.row_index import write_row_index
from arkwright.speech.gather.tokens import audio_list, token_ids, write_tokens
from arkwright.store.script import start_job
from arkwright.text.saved import load_tokenizer

with start_job(dict, builds_tables=True) as job:
    manifest, tokens = job.input.manifest, job.output.tokens
    job.use_as("write_manifest")
    write_tokens(job, load_tokenizer(job.input.tokenizer[0].parent), manifest, tokens)
    write_list(job, job.output.token_ids, token_ids(manifest, tokens))
    for path in job.output.format_data:
        write_list(job, path, audio_list(manifest, tokens))
    write_row_index(job, manifest, tokens)
