"""Lhotse's share of whole_job.py: manifests, fbank, global statistics and WAV shards.

Features are stored uncompressed, as Arkwright's are, which is also faster than Lhotse's default.
"""

import sys
from pathlib import Path

import torch
from lhotse import CutSet, Fbank, FbankConfig, NumpyFilesWriter, combine
from lhotse.kaldi import load_kaldi_data_dir


def main(corpus: Path, work: Path, jobs: int, rate: int, speeds: list[float]) -> None:
    torch.set_num_threads(1)
    recordings, supervisions, _ = load_kaldi_data_dir(corpus, rate, num_jobs=jobs)
    cuts = CutSet.from_manifests(recordings, supervisions)
    if rate != 16000:
        cuts = cuts.resample(16000)
    if speeds != [1]:
        cuts = combine(cuts if it == 1 else cuts.perturb_speed(it) for it in speeds).to_eager()
    with_features = cuts.compute_and_store_features(
        Fbank(FbankConfig(num_mel_bins=80)),
        work / "features",
        num_jobs=jobs,
        storage_type=NumpyFilesWriter,
        progress_bar=False,
    )
    with_features.to_file(work / "cuts.jsonl.gz")
    with_features.compute_global_feature_stats(work / "statistics.pkl")
    (work / "shards").mkdir()
    cuts.to_shar(work / "shards", {"recording": "wav"}, shard_size=1000, num_jobs=jobs)


if __name__ == "__main__":
    corpus, work, jobs, rate, *speeds = sys.argv[1:]
    main(Path(corpus), Path(work), int(jobs), int(rate), list(map(float, speeds)))
