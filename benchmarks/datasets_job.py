"""The share of `datasets` in parquet.py: `map` with torchaudio's fbank, stored as Arrow."""

import io
import sys
from pathlib import Path

import datasets
import numpy as np
import soundfile
import torch
from torchaudio.compliance.kaldi import fbank

BINS = 80


def features(row: dict) -> dict:
    samples, rate = soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="int16")
    waveform = torch.from_numpy(samples.astype(np.float32))[None]
    return {"fbank": fbank(waveform, num_mel_bins=BINS, sample_frequency=rate).numpy()}


def main(corpus: str, work: Path, jobs: int) -> None:
    torch.set_num_threads(1)
    rows = datasets.load_dataset(corpus, split="train", cache_dir=str(work / "cache"))
    # soundfile decodes, as it does for Arkwright, so torchcodec is not needed.
    rows = rows.cast_column("audio", datasets.Audio(decode=False))
    kinds = {name: kind for name, kind in rows.features.items() if name != "audio"}
    kinds["fbank"] = datasets.Array2D((None, BINS), "float32")
    done = rows.map(
        features,
        num_proc=jobs,
        remove_columns="audio",
        features=datasets.Features(kinds),
        writer_batch_size=100,
    )
    np.save(work / "first.npy", done.with_format("numpy")[0]["fbank"])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
