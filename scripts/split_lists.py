"""Write a split's Kaldi tables and WeNet's raw list."""

from arkwright.speech.gather import lists
from arkwright.store.script import start_job

with start_job(lists.ListSettings) as job:
    manifest = job.input.manifest
    job.write_lines(job.output.wav_scp, lists.wav_scp(manifest))
    job.write_lines(job.output.text, lists.keyed(manifest, "text"))
    job.write_lines(job.output.utt2spk, lists.keyed(manifest, "speaker"))
    job.write_lines(job.output.spk2utt, lists.spk2utt(manifest, job.wildcards.split))
    job.write_lines(job.output.utt2dur, lists.utt2dur(manifest))
    job.write_lines(job.output.data_list, lists.data_list(manifest, job.settings.metadata))
