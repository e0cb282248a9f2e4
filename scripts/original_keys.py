"""Say which utterance each speed copy was made from."""

from arkwright.speech.gather.lists import keyed
from arkwright.store.script import start_job

with start_job(dict) as job:
    job.write_lines(job.output.utt2uniq, keyed(job.input.manifest, "original_key"))
