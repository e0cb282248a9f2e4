"""Shards to padded fbank batches with masks, on one core: Arkwright, WebDataset and Lhotse.

Every loader reads the same speech from uncompressed tars, shuffles, groups by length, computes
80-bin fbank, masks it, encodes the transcripts and pads batches of 16.
"""

import argparse
import io
import json
import random
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from common import RATE, one_core, print_table, run_workflow, scratch_folder, speech

BATCH_SIZE, SORT_SIZE, SHARD_SIZE = 16, 500, 100
TEXT = "the quick brown fox jumps over the lazy dog " * 3


def prepare(folder, count, targets=("shards", "tokens")):
    """Write recordings of 2 to 16 s, and let the workflow make shards and a vocabulary of them."""
    import soundfile

    lengths, lines = random.Random(0), []
    for number in range(count):
        wav = folder / f"{number:06d}.wav"
        soundfile.write(wav, speech(lengths.uniform(2, 16), number), RATE)
        lines.append(json.dumps({"key": wav.stem, "wav": str(wav), "txt": TEXT}) + "\n")
    (folder / "train.jsonl").write_text("".join(lines))
    config = {
        "splits": {"train": {"sources": [{"format": "jsonl", "path": "train.jsonl"}]}},
        "shards": {"utterances": SHARD_SIZE},
    }
    run_workflow(folder, config, *targets)
    # Away from its manifest, the list is streamed.
    (folder / "streamed.list").write_bytes((folder / "results/train/shards.list").read_bytes())


def arkwright_epoch(folder, source="results/train/shards.list", passes=1):
    from arkwright.loader import SpeechLoader

    loader = SpeechLoader({folder / source: passes}, folder / "results/vocab", {"masks": {}})
    for batch in loader:
        yield batch["feats"], batch["feats_lengths"]


def webdataset_epoch(folder):
    import soundfile
    import torch
    import webdataset
    from torch.nn.utils.rnn import pad_sequence
    from torchaudio.compliance import kaldi

    encode = tokenizer(folder).encode

    def example(sample):
        samples, rate = soundfile.read(io.BytesIO(sample["wav"]), dtype="int16")
        signal = torch.from_numpy(samples).float()[None]
        feats = kaldi.fbank(signal, num_mel_bins=80, sample_frequency=rate)
        for view, widest in ((feats, 50), (feats, 50), (feats.T, 10), (feats.T, 10)):
            start = random.randrange(len(view))
            view[start : start + random.randint(1, widest)] = 0
        return feats, torch.tensor(encode(sample["txt"].decode()))

    shards = (folder / "streamed.list").read_text().splitlines()
    dataset = webdataset.WebDataset(shards, shardshuffle=len(shards)).shuffle(1000).map(example)
    for pool in dataset.listed(SORT_SIZE):
        pool.sort(key=lambda pair: len(pair[0]))
        for start in range(0, len(pool), BATCH_SIZE):
            feats, targets = zip(*pool[start : start + BATCH_SIZE], strict=True)
            pad_sequence(targets, batch_first=True, padding_value=-1)
            yield pad_sequence(feats, batch_first=True), [len(each) for each in feats]


def prepare_lhotse(folder):
    """The same speech in Lhotse's own tar format."""
    from lhotse import CutSet, Recording, SupervisionSegment

    cuts = [Recording.from_file(wav).to_cut() for wav in sorted(folder.glob("*.wav"))]
    for cut in cuts:
        cut.supervisions = [
            SupervisionSegment(cut.id, cut.recording_id, 0, cut.duration, text=TEXT)
        ]
    (folder / "shar").mkdir()
    CutSet(cuts).to_shar(folder / "shar", {"recording": "wav"}, shard_size=SHARD_SIZE)


def lhotse_epoch(folder):
    import torch
    from lhotse import CutSet, Fbank, FbankConfig, dataset
    from torch.nn.utils.rnn import pad_sequence

    encode = tokenizer(folder).encode
    masks = dataset.SpecAugment(None, 2, 10, 2, 50, p=1)
    examples = dataset.K2SpeechRecognitionDataset(
        input_strategy=dataset.OnTheFlyFeatures(Fbank(FbankConfig(num_mel_bins=80))),
        input_transforms=[masks],
    )
    sampler = dataset.DynamicBucketingSampler(
        CutSet.from_shar(in_dir=folder / "shar", shuffle_shards=True),
        max_cuts=BATCH_SIZE,
        max_duration=1e6,
        shuffle=True,
        duration_bins=list(range(3, 16)),
    )
    for cuts in sampler:
        batch = examples[cuts]
        targets = [torch.tensor(encode(text)) for text in batch["supervisions"]["text"]]
        pad_sequence(targets, batch_first=True, padding_value=-1)
        yield batch["inputs"], batch["supervisions"]["num_frames"].tolist()


def tokenizer(folder):
    from arkwright.text import load_tokenizer

    return load_tokenizer(folder / "results/vocab")


def measure(epoch, *arguments, runs=3):
    """Times real time in the best run (the first pays for imports), padding, and peak MB."""
    warnings.simplefilter("ignore")
    best = float("inf")
    for _ in range(runs):
        start, real, padded = time.process_time(), 0, 0
        for feats, lengths in epoch(*arguments):
            real += int(sum(lengths))
            padded += feats.shape[0] * feats.shape[1]
        best = min(best, time.process_time() - start)
    return real / 100 / best, 1 - real / padded, peak_megabytes()


def peak_megabytes():
    # Unlike getrusage, this does not count what the parent held before the exec.
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


def in_new_process(function, *arguments, **options):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments, **options).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=600, help="of 9 s on average")
    count = parser.parse_args().utterances
    one_core()
    with scratch_folder() as folder:
        prepare(folder, count)
        in_new_process(prepare_lhotse, folder)
        results = {
            name: in_new_process(measure, epoch, folder, *more, runs=runs)
            for name, runs, epoch, *more in (
                ("Arkwright", 3, arkwright_epoch),
                ("Arkwright, streamed without a manifest", 3, arkwright_epoch, "streamed.list"),
                ("WebDataset, soundfile, torchaudio", 2, webdataset_epoch),
                ("Lhotse, on-the-fly features from Shar", 2, lhotse_epoch),
            )
        }
        # Ten passes over the same shards, in one epoch.
        planned = "results/train/shards.list"
        longer = in_new_process(measure, arkwright_epoch, folder, planned, 10, runs=1)
    ours = results["Arkwright"]
    print_table(
        ["Loader", "Times real time (CPU)", "Arkwright is faster by", "Padding", "Peak MB"],
        [
            [name, f"{speed:,.0f}", f"{ours[0] / speed:.1f}x", f"{padding:.1%}", f"{peak:.0f}"]
            for name, (speed, padding, peak) in results.items()
        ],
    )
    print_table(
        ["Utterances in Arkwright's epoch", "Padding", "Peak MB", "Memory ratio"],
        [
            [f"{size:,}", f"{padding:.1%}", f"{peak:.0f}", f"{peak / ours[2]:.2f}"]
            for size, (_, padding, peak) in ((count, ours), (10 * count, longer))
        ],
    )


if __name__ == "__main__":
    main()
