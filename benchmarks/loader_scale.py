"""The speech loader on a large corpus: how well it mixes, what that costs, and building it.

The corpora for mixing and building are made up, and the speed is measured on real shards.
"""

import argparse
import subprocess
import sys
import time
from itertools import islice

import numpy as np
from common import RATE, ROOT, one_core, print_table, scratch_folder
from loader import TEXT, in_new_process, peak_megabytes, prepare

SPEAKERS, PER_SPEAKER, PER_SHARD, STRETCH = 835, 96, 1000, 100
ACCESSES = ("sequential", "random")


def write_manifest(folder, keys, speakers, lengths, **columns):
    """The manifest and the shard list of utterances that are stored in the order of their keys."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from arkwright.manifest.schema import SCHEMA

    count = len(keys)
    shards = [str(folder / f"{number:05d}.tar") for number in range(-(-count // PER_SHARD))]
    columns |= {
        "key": keys,
        "original_key": keys,
        "speaker": speakers,
        "num_samples": lengths,
        "duration": lengths / RATE,
        "original_duration": lengths / RATE,
        "num_frames": lengths // 160,
        "sample_rate": np.full(count, RATE),
        "speed": np.ones(count),
        "shard": [shards[row // PER_SHARD] for row in range(count)],
        "audio_path": [f"/corpus/{key}.flac" for key in keys],
    }
    table = pa.table({name: columns.get(name, pa.nulls(count)) for name in SCHEMA.names}, SCHEMA)
    pq.write_table(table, folder / "manifest.parquet", row_group_size=10_000)
    (folder / "shards.list").write_text("".join(f"{shard}\n" for shard in shards))


def make_speakers(folder, name):
    """Real shards of very short silences. As in most corpora, a speaker's keys are neighbours."""
    from arkwright.audio.encode import encode
    from arkwright.formats.tar import member_header, member_padding

    folder.mkdir()
    count = SPEAKERS * PER_SPEAKER
    speakers = [f"{name}{row // PER_SPEAKER:03d}" for row in range(count)]
    keys = [f"{speaker}-{row:06d}" for row, speaker in enumerate(speakers)]
    lengths = np.random.default_rng(0).integers(1, 11, count) * 160
    audio = {n: b"".join(encode(np.zeros(n, np.int16), RATE, "wav")) for n in set(lengths)}
    places = []
    for first in range(0, count, PER_SHARD):
        with (folder / f"{first // PER_SHARD:05d}.tar").open("wb") as tar:
            for row in range(first, min(first + PER_SHARD, count)):
                start, wav = tar.tell(), audio[lengths[row]]
                header = member_header(f"{keys[row]}.wav", len(wav))
                size = tar.write(header + wav + member_padding(len(wav)))
                places.append((start, size, start + len(header), len(wav)))
    names = ("shard_offset", "shard_size", "audio_offset", "audio_size")
    write_manifest(
        folder, keys, speakers, lengths, **dict(zip(names, np.array(places).T, strict=True))
    )
    return folder / "shards.list"


def speakers_by_stretch(sources, access):
    from arkwright.loader import SpeechLoader

    batches = iter(SpeechLoader(sources, config={"features": None, "order": {"access": access}}))
    while len(stretch := list(islice(batches, STRETCH))) == STRETCH:
        yield [speaker for batch in stretch for speaker in batch["speaker"]]


def mixing(folder):
    main, minor = make_speakers(folder / "main", "a"), make_speakers(folder / "minor", "b")
    random, size = np.random.default_rng(0), STRETCH * 16
    shuffled = random.permutation(SPEAKERS * PER_SPEAKER) // PER_SPEAKER
    mixed = random.permutation(len(shuffled) * 5 // 4) >= len(shuffled)
    found = {
        "A true shuffle": (
            [len(set(part)) for part in shuffled[: len(shuffled) // size * size].reshape(-1, size)],
            mixed[: len(mixed) // size * size].reshape(-1, size).mean(axis=1),
        )
    }
    for access in ACCESSES:
        counts = [len(set(names)) for names in speakers_by_stretch(main, access)]
        stretches = speakers_by_stretch({main: 1, minor: 0.25}, access)
        found[access] = counts, [np.mean([it[0] == "b" for it in names]) for names in stretches]
    true = np.mean(found["A true shuffle"][0])
    print_table(
        ["Order", f"Speakers in {STRETCH} batches", "Of a true shuffle's", "Share of a 20% source"],
        [
            [
                name,
                f"{min(counts)} to {max(counts)}",
                f"{np.mean(counts) / true:.0%}",
                f"{min(shares):.0%} to {max(shares):.0%}",
            ]
            for name, (counts, shares) in found.items()
        ],
    )


def epoch_speed(results, access):
    """Times real time by the clock, which counts waiting for reads, and by processor time."""
    from arkwright.loader import SpeechLoader

    config = {"masks": {}, "order": {"access": access}}
    loader = SpeechLoader(results / "train/shards.list", results / "vocab", config)
    best = np.zeros(2)
    for epoch in range(4):
        loader.set_epoch(epoch)
        start = np.array([time.perf_counter(), time.process_time()])
        seconds = sum(int(batch["feats_lengths"].sum()) for batch in loader) / 100
        best = np.maximum(best, seconds / ([time.perf_counter(), time.process_time()] - start))
    return *best, peak_megabytes()


def speed(results):
    runs = [[in_new_process(epoch_speed, results, it) for it in ACCESSES] for _ in range(2)]
    print_table(
        ["Order", "Times real time (clock)", "Times real time (CPU)", "Peak MB"],
        [
            [access, *(f"{value:,.0f}" for value in values)]
            for access, values in zip(ACCESSES, np.max(runs, axis=0), strict=True)
        ],
    )


def make_large_split(results, count):
    """A manifest without its shards, with transcripts of 20 words."""
    folder, random = results / "large", np.random.default_rng(0)
    folder.mkdir()
    words = np.array(TEXT.split(), object)
    speakers = [f"{row // 300:05d}" for row in range(count)]
    keys = [f"{speaker}-{row:08d}" for row, speaker in enumerate(speakers)]
    texts = list(map(" ".join, random.choice(words, (count, 20))))
    lengths, offsets = (
        random.integers(2 * RATE, 16 * RATE, count),
        np.arange(count) % PER_SHARD << 20,
    )
    places = {"shard_offset": offsets, "shard_size": 2 * lengths + 2048}
    places |= {"audio_offset": offsets + 1536, "audio_size": 2 * lengths + 44}
    write_manifest(folder, keys, speakers, lengths, text=texts, **places)


def run_token_job(results):
    """The workflow's own job, on a split that the workflow did not plan."""
    from arkwright.store.job import Order
    from arkwright.store.names import STAGE_VERSIONS, gathering_record_path
    from arkwright.store.records import Record
    from arkwright.store.script import as_argument

    made = Record("write_manifest", "lists")
    gathering_record_path(results, made.step, "large").write_text(made.to_json())
    inputs = {
        "manifest": f"{results}/large/manifest.parquet",
        "tokenizer": [f"{results}/vocab/units.txt", f"{results}/vocab/settings.json"],
    }
    outputs = {
        "token_ids": f"{results}/large/token_ids",
        "format_data": f"{results}/large/format.data",
        "tokens": f"{results}/store/tokens/large.parquet",
    }
    record = str(gathering_record_path(results, "token_ids", "large"))
    settings, split = {"version": STAGE_VERSIONS["tokens"]}, {"split": "large"}
    order = Order("token_ids", "tokens", str(results), record, settings, split, inputs, outputs, {})
    script, log = ROOT / "scripts/token_ids.py", results / "logs/large.log"
    subprocess.run([sys.executable, script, as_argument(order), log], check=True)


def build(results):
    """Seconds and peak MB: once it is imported and built, and once its first epoch is planned."""
    start = time.perf_counter()
    from arkwright.loader import SpeechLoader

    loader = SpeechLoader(results / "large/shards.list", results / "vocab")
    built = f"{time.perf_counter() - start:.1f} s, {peak_megabytes():.0f} MB"
    len(loader)
    planned = f"{time.perf_counter() - start:.1f} s, {peak_megabytes():.0f} MB"
    return built, planned, loader.state_dict()


def building(results, count):
    in_new_process(make_large_split, results, count)
    *tokenised, state = in_new_process(build, results)
    run_token_job(results)
    *stored, same_state = in_new_process(build, results)
    if state != same_state:
        sys.exit("The stored lengths differ from the tokenizer's.")
    print_table(
        [f"{count:,} rows", "Built", "Built, and an epoch planned"],
        [["Tokenising the manifest", *tokenised], ["From the row index", *stored]],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="for building")
    parser.add_argument("--utterances", type=int, default=1500, help="for speed; 9 s on average")
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        prepare(folder, arguments.utterances)
        one_core()
        mixing(folder)
        speed(folder / "results")
        building(folder / "results", arguments.rows)


if __name__ == "__main__":
    main()
