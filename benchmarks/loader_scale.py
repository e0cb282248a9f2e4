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

SPEAKERS, PER_SPEAKER, PER_SHARD = 835, 96, 1000
STRETCH, STRETCHES = 100, 20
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
        "num_frames": np.maximum(1 + (lengths - 400) // 160, 0),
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
    for _ in range(STRETCHES):
        yield [speaker for batch in islice(batches, STRETCH) for speaker in batch["speaker"]]


def mixing(folder, arguments):
    main, minor = make_speakers(folder / "main", "a"), make_speakers(folder / "minor", "b")
    random, size = np.random.default_rng(0), STRETCH * 16
    shuffled = random.permutation(SPEAKERS * PER_SPEAKER) // PER_SPEAKER
    mixed = random.permutation(len(shuffled) * 5 // 4) >= len(shuffled)
    found = {
        "A true shuffle": (
            [len(set(part)) for part in shuffled[: STRETCHES * size].reshape(-1, size)],
            mixed[: STRETCHES * size].reshape(-1, size).mean(axis=1),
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


def epoch_speeds(results, config):
    """For each access, times real time by the clock and by processor time. They take turns."""
    from arkwright.loader import SpeechLoader

    source, best = results / "train/shards.list", np.zeros((len(ACCESSES), 2))
    for epoch in range(8):
        for place, access in enumerate(ACCESSES):
            order = {"order": {"access": access}}
            loader = SpeechLoader(source, results / "vocab", config | order)
            loader.set_epoch(epoch)
            start = np.array([time.perf_counter(), time.process_time()])
            seconds = sum(map(seconds_in, loader))
            took = np.array([time.perf_counter(), time.process_time()]) - start
            best[place] = np.maximum(best[place], seconds / took)
    return best


def seconds_in(batch):
    name, rate = ("pcm_length", RATE) if "pcm" in batch else ("feats_lengths", 100)
    return batch[name].sum() / rate


def speed(folder, arguments):
    prepare(folder, arguments.utterances)
    one_core()
    rows = []
    for name, config in (("Masked fbank", {"masks": {}}), ("Waveforms", {"features": None})):
        speeds = in_new_process(epoch_speeds, folder / "results", config)
        for measure, (sequential, random) in zip(("clock", "CPU"), speeds.T, strict=True):
            change = f"{random / sequential - 1:+.0%}"
            rows.append([f"{name}, {measure}", f"{sequential:,.0f}", f"{random:,.0f}", change])
    print_table(["Times real time, from a warm cache", *ACCESSES, "Change"], rows)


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


def build(results, by_open_results=False):
    """Time and peak memory: once it is imported and built, and once its first epoch is planned."""
    start = time.perf_counter(), time.process_time()

    def so_far():
        clock, cpu = time.perf_counter() - start[0], time.process_time() - start[1]
        return f"{clock:.1f} s ({cpu:.1f} s of CPU), {peak_megabytes():.0f} MB"

    if by_open_results:
        from arkwright import open_results

        loader = open_results(results)["large"].loader()
    else:
        from arkwright.loader import SpeechLoader

        loader = SpeechLoader(results / "large/shards.list", results / "vocab")
    built = so_far()
    len(loader)
    return built, so_far(), loader.state_dict()


def building(folder, arguments):
    prepare(folder, 20, ["all"])
    results, found = folder / "results", {}
    in_new_process(make_large_split, results, arguments.rows)
    one_core()
    if arguments.also_without_index:
        found["SpeechLoader, without the row index"] = in_new_process(build, results)
    run_token_job(results)
    found["SpeechLoader"] = in_new_process(build, results)
    found["open_results"] = in_new_process(build, results, True)
    if any(state != found["SpeechLoader"][2] for _, _, state in found.values()):
        sys.exit("These loaders do not find the same lengths.")
    print_table(
        [f"{arguments.rows:,} rows", "Imported and built", "With an epoch planned"],
        [[name, built, planned] for name, (built, planned, _) in found.items()],
    )


def main():
    parts = {part.__name__: part for part in (mixing, speed, building)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--utterances", type=int, default=1000, help="speed: of 9 s on average")
    parser.add_argument("--rows", type=int, default=1_000_000, help="building")
    parser.add_argument("--also-without-index", action="store_true", help="building: slow")
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        parts[arguments.part](folder, arguments)


if __name__ == "__main__":
    main()
