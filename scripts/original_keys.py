"""Say which utterance each speed copy was made from."""

from arkwright.speech.gather.lines import write_list
from arkwright.speech.gather.lists import keyed
from arkwright.store.script import start_job

with start_job(dict, builds_tables=True) as job:
    write_list(job, job.output.utt2uniq, keyed(job.input.manifest, "original_key"))
