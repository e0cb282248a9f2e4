"""Small corpora in the workflow's layout, whose audio says which utterance it is."""

import io
import json
import tarfile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from arkwright.audio.encode import encode
from arkwright.formats.ark import matrix_parts
from arkwright.formats.tar import archive_end, escape_key, member_header, member_padding
from arkwright.manifest.schema import SCHEMA

RATE = 16000
IN_ORDER = {"shuffle": False, "sort": "none"}
SEQUENTIAL = {"order": {"access": "sequential"}}
SKIP = {"on_error": "skip"}


class Characters:
    def encode(self, text):
        return [ord(character) for character in text]


class Said(NamedTuple):
    """Its first sample is its number, and its transcript spells that number."""

    number: int
    key: str
    text: str | None
    length: int
    fields: dict

    @property
    def samples(self):
        samples = np.random.default_rng(self.number).integers(-3000, 3000, self.length, np.int16)
        samples[0] = self.number
        return samples

    @property
    def matrix(self):
        return np.full((max(1 + (self.length - 400) // 160, 0), 4), self.number, np.float32)


def said(number, length=1600, text="", prefix="u", **fields):
    text = f"n{number}" if text == "" else text
    return Said(number, f"{prefix}.{number:04d}", text, length, fields)


def utterances(count, seed=0, shortest=800, longest=4000, **options):
    lengths = np.random.default_rng(seed).integers(shortest, longest, count).tolist()
    return [said(number, length, **options) for number, length in enumerate(lengths)]


def audio_bytes(samples, rate=RATE, codec="wav"):
    return b"".join(encode(samples, rate, codec))


def members_of(utterance, codec="wav"):
    members = {} if utterance.text is None else {"txt": utterance.text.encode()}
    members[codec] = audio_bytes(utterance.samples, codec=codec)
    for name, value in utterance.fields.items():
        members[name] = (json.dumps(value) if name == "extra" else value).encode()
    return members


def write_split(folder, spoken, per_shard=10, manifest=True, codec="wav"):
    """Shards, their list and their manifest. Returns the list."""
    folder.mkdir(parents=True, exist_ok=True)
    rows, shards = [], []
    for first in range(0, len(spoken), per_shard):
        shards.append(folder / f"{first // per_shard:03d}.tar")
        tar = bytearray()
        for utterance in spoken[first : first + per_shard]:
            row = _row(utterance) | {"shard": str(shards[-1]), "shard_offset": len(tar)}
            for suffix, data in members_of(utterance, codec).items():
                tar += member_header(f"{escape_key(utterance.key)}.{suffix}", len(data))
                if suffix == codec:
                    row |= {"audio_offset": len(tar), "audio_size": len(data)}
                tar += data + member_padding(len(data))
            rows.append(row | {"shard_size": len(tar) - row["shard_offset"]})
        shards[-1].write_bytes(tar + archive_end(len(tar)))
    if manifest:
        rows.sort(key=lambda row: row["key"])
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), folder / "manifest.parquet")
    return write_lines(folder / "shards.list", shards)


def _row(utterance):
    extra = utterance.fields.get("extra")
    return {
        "key": utterance.key,
        "speaker": utterance.key,
        "text": utterance.text,
        "duration": utterance.length / RATE,
        "num_samples": utterance.length,
        "sample_rate": RATE,
        "num_frames": len(utterance.matrix),
        "speed": 1.0,
        "original_key": utterance.key,
        "audio_path": f"/originals/{utterance.key}.wav",
        **utterance.fields,
        "extra": extra and json.dumps(extra),
    }


def write_tar(path, members, mode="w"):
    """A shard by `tarfile`, from (name, bytes) pairs; None makes a folder."""
    with tarfile.open(path, mode) as tar:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size, info.type = (0, tarfile.DIRTYPE) if data is None else (len(data), b"0")
            tar.addfile(info, io.BytesIO(data or b""))
    return path


def write_raw_list(folder, spoken):
    lines = []
    for utterance in spoken:
        wav = folder / f"{utterance.key}.wav"
        wav.write_bytes(audio_bytes(utterance.samples))
        line = {"key": utterance.key, "wav": str(wav), "txt": utterance.text, **utterance.fields}
        lines.append(json.dumps(line))
    return write_lines(folder / "data.list", lines)


def write_features(folder, spoken):
    """feats.scp with its ark and text."""
    lines = []
    with (folder / "feats.ark").open("wb") as ark:
        for utterance in spoken:
            ark.write(f"{utterance.key} ".encode())
            lines.append(f"{utterance.key} {ark.name}:{ark.tell()}")
            ark.writelines(matrix_parts(utterance.matrix))
    write_lines(folder / "text", [f"{each.key} {each.text}" for each in spoken])
    return write_lines(folder / "feats.scp", lines)


def write_lines(path, lines):
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path


def keys_of(batches):
    return [key for batch in batches for key in batch["keys"]]


def targets_of(batch, name="target", lengths="target_lengths"):
    return [row[:length].tolist() for row, length in zip(batch[name], batch[lengths], strict=True)]


def assert_labels_fit_audio(batches):
    for batch in batches:
        if "pcm" in batch:
            numbers = np.rint(np.asarray(batch["pcm"])[:, 0] * 32768)
        else:
            numbers = batch["feats"][:, 0, 0]
        assert [int(key[-4:]) for key in batch["keys"]] == numbers.tolist()
        assert targets_of(batch) == [Characters().encode(f"n{number:.0f}") for number in numbers]


def assert_same_batches(ours, theirs):
    ours, theirs = list(ours), list(theirs)
    assert [batch["keys"] for batch in ours] == [batch["keys"] for batch in theirs]
    for one, other in zip(ours, theirs, strict=True):
        assert one.keys() == other.keys()
        for name in one:
            np.testing.assert_array_equal(np.asarray(one[name]), np.asarray(other[name]))
