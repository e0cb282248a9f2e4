"""Write a split's Kaldi tables and WeNet's lists."""

from arkwright.speech.gather import lists
from arkwright.speech.gather.consumer_faults import warn_of_consumer_faults
from arkwright.speech.gather.lines import write_list
from arkwright.store.script import start_job

with start_job(lists.ListSettings, builds_tables=True) as job:
    manifest = job.input.manifest
    job.use_as("write_manifest")
    write_list(job, job.output.wav_scp, lists.wav_scp(manifest))
    write_list(job, job.output.text, lists.keyed(manifest, "text"))
    write_list(job, job.output.utt2spk, lists.keyed(manifest, "speaker"))
    write_list(job, job.output.spk2utt, lists.spk2utt(manifest, job.wildcards.split))
    write_list(job, job.output.utt2dur, lists.utt2dur(manifest))
    for path in job.output.data_list:
        write_list(job, path, lists.data_list(manifest, job.settings.metadata))
    for path in job.output.shards_list:
        write_list(job, path, lists.shards_list(job.root, job.input.tables))
    has_shards = bool(job.output.shards_list)
    metadata = job.settings.metadata if has_shards or job.output.data_list else "never"
    warn_of_consumer_faults(manifest, metadata, has_shards)
