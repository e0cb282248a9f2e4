"""The `shards` format and the loader find the same utterances in a tar."""

import json
import random
import subprocess
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loader.corpus import assert_same_batches, utterances, write_split, write_tar

from arkwright.corpora.options import SourceOptions
from arkwright.corpora.registry import read_source
from arkwright.corpora.utterance import Reject
from arkwright.errors import ArkwrightError
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.options import ReadOptions
from arkwright.loader.speech.sample import SampleError
from arkwright.loader.speech.sources.shards import read_shard
from arkwright.manifest.fields import NAMED_FIELDS


def by_the_format(path):
    options = SourceOptions.parse({"format": "shards", "path": str(path)})
    for entry in read_source(options, lambda path: None):
        if isinstance(entry, Reject):
            yield entry.reason
            continue
        _, offset, size, _ = entry.audio
        fields = entry.fields or {}
        named = {name: fields[name] for name in (*NAMED_FIELDS, "speech_token") if name in fields}
        yield entry.key, Path(path).read_bytes()[offset : offset + size], entry.text, named


def by_the_loader(path):
    for sample in read_shard(str(path), ReadOptions()):
        if isinstance(sample, SampleError):
            yield sample.reason
            continue
        named = {n: sample.field(n) for n in (*NAMED_FIELDS, "speech_token") if sample.field(n)}
        yield sample.key, sample.data, sample.text, named


HEARD = {"wav": b"audio", "txt": b"hi"}


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"sph": b"audio", "txt": b"hi"}, {}),
        ({"WAV": b"audio", "TXT": b"hi", "Lang": b"en"}, {"lang": "en"}),
        ({"wav": b"audio", "sentence": b"hi", "spk": b"ann"}, {"speaker": "ann"}),
        ({"wav": b"audio", "json": b'{"text": "hi", "speaker_id": 7}'}, {"speaker": "7"}),
        (HEARD | {"mp4": b"\xff video"}, {}),
        (HEARD | {"feat": b"\xff", "json": b"[1]", "npy": b"\x93"}, {}),
        (HEARD | {"extra": b"null", "emotion": b"none", "duration": b"none"}, {}),
        (HEARD | {"extra": json.dumps({"speech_token": [4]}).encode()}, {"speech_token": [4]}),
        (HEARD | {"speech_token": b"1, 2"}, {"speech_token": [1, 2]}),
        (HEARD | {"flac": b"more"}, "bad_entry"),
        (HEARD | {"speaker": "李".encode("gb18030")}, "bad_entry"),
        (HEARD | {"extra": b"{"}, "bad_entry"),
        ({"txt": b"hi"}, "no_audio"),
    ],
)
def test_members_mean_the_same(tmp_path, members, expected):
    named = [(f"./d.1/k%2E1.{suffix}", data) for suffix, data in members.items()]
    wanted = expected if isinstance(expected, str) else ("d.1/k%2E1", b"audio", "hi", expected)
    plain, packed = write_tar(tmp_path / "a.tar", named), write_tar(tmp_path / "b", named, "w:gz")
    assert [*by_the_format(plain), *by_the_loader(plain), *by_the_loader(packed)] == [wanted] * 3


@pytest.mark.parametrize("format", ["gnu", "pax", "ustar"])
def test_a_tar_by_the_tar_program_in_any_order(tmp_path, format):
    keys = [f"{'d' * 80}/语{'k' * 40}{number}" for number in range(20)]
    names = [f"{key}.{suffix}" for key in keys for suffix in ("wav", "txt")]
    (tmp_path / ("d" * 80)).mkdir()
    for name in names:
        (tmp_path / name).write_bytes(name.encode())
    random.Random(0).shuffle(names)
    subprocess.run(["tar", f"--format={format}", "-cf", "a.tar", *names], cwd=tmp_path, check=True)
    wanted = sorted((key, f"{key}.wav".encode(), f"{key}.txt", {}) for key in keys)
    assert sorted(by_the_format(tmp_path / "a.tar")) == wanted
    assert sorted(by_the_loader(tmp_path / "a.tar")) == wanted


def test_a_first_key_that_begins_like_bzip2(tmp_path):
    shard = write_tar(tmp_path / "a.tar", [("BZh91AY.wav", b"audio")])
    assert [*by_the_format(shard), *by_the_loader(shard)] == [("BZh91AY", b"audio", None, {})] * 2


def test_joined_tars_lose_nothing_in_silence(tmp_path):
    shard = write_tar(tmp_path / "a.tar", [("a.wav", b"audio")])
    shard.write_bytes(shard.read_bytes() * 2)
    with pytest.raises(ArkwrightError, match="is not a whole tar"):
        list(by_the_format(shard))
    assert list(by_the_loader(shard)) == ["unreadable_shard"]


def test_a_checksum_of_signed_bytes_is_accepted_as_tarfile_does(tmp_path):
    info = tarfile.TarInfo("é.wav")
    header = bytearray(info.tobuf(tarfile.USTAR_FORMAT, "utf-8"))
    header[148:155] = b"%06o\0" % tarfile.calc_chksums(header)[1]
    (shard := tmp_path / "a.tar").write_bytes(header + bytes(1024))
    assert [*by_the_format(shard), *by_the_loader(shard)] == [("é", b"", None, {})] * 2


def test_a_member_that_is_left_out_is_named(tmp_path, caplog):
    members = [("a.wav", b"audio"), ("a.style", "朗读".encode("gb18030")), ("a.npy", b"\x93")]
    assert len(list(by_the_format(write_tar(tmp_path / "a.tar", members)))) == 1
    assert "some style members were left out" in caplog.text
    assert "`encoding`" in caplog.text


def test_a_manifest_may_have_other_columns_and_lack_a_field(tmp_path):
    source, path = write_split(tmp_path, utterances(4)), tmp_path / "manifest.parquet"
    expected, table = list(SpeechLoader(source)), pq.read_table(path)
    pq.write_table(table.drop_columns("emotion").append_column("later", pa.array([1] * 4)), path)
    assert_same_batches(SpeechLoader(source), expected)
