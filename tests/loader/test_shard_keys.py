"""Where a key ends in a member's name, for the `shards` format and the loader alike."""

import pytest
import webdataset
from loader.corpus import write_tar
from loader.test_shard_readers_agree import by_the_format, by_the_loader


def read_every_way(folder, members):
    plain, packed = write_tar(folder / "a.tar", members), write_tar(folder / "b", members, "w:gz")
    found = list(by_the_loader(plain))
    assert list(by_the_loader(packed)) == found
    assert list(by_the_format(plain)) == found
    return found


@pytest.mark.parametrize(
    ("audio", "others", "labels"),
    [
        ("audio.wav", {"txt": b"hi"}, {}),
        ("16k.flac", {"json": b'{"text": "hi"}'}, {}),
        ("audio.wav", {"text.txt": b"hi", "speaker.txt": b"ann"}, {"speaker": "ann"}),
        ("audio.wav", {"meta.json": b'{"text": "hi"}', "x.json": b'{"spk": 7}'}, {"speaker": "7"}),
        ("mic1.wav", {"transcript.txt": b"hi", "video.mp4": b"\xff"}, {}),
        ("wav", {"txt": b"hi", "feat80.npy": b"\x93", "phones.txt": b"h ay"}, {}),
        ("speech.flac", {"caption.txt": b"hi"}, {}),
    ],
)
def test_samples_are_those_of_webdataset(tmp_path, audio, others, labels):
    with webdataset.TarWriter(str(tmp_path / "w.tar"), encoder=False) as writer:
        for key in ("u1", "v1.2/u2"):
            writer.write({"__key__": key, audio: key.encode(), **others})
    theirs = list(webdataset.WebDataset(str(tmp_path / "w.tar"), shardshuffle=False))
    members = [(f"{it['__key__']}.{n}", it[n]) for it in theirs for n in it if n[:2] != "__"]
    wanted = [(it["__key__"], it[audio], "hi", labels) for it in theirs]
    assert len(wanted) == 2
    assert read_every_way(tmp_path, members) == wanted == list(by_the_format(tmp_path / "w.tar"))


@pytest.mark.parametrize("suffixes", [("txt", "wav"), ("wav",)])
@pytest.mark.parametrize("count", [1, 2, 70])
@pytest.mark.parametrize("form", ["sp0.9-u{}", "ann.take{}", "u{}.wav", "a.b.c{}"])
def test_wenets_keys_keep_their_dots(tmp_path, form, count, suffixes):
    keys = [form.format(number) for number in range(count)]
    members = [(f"{key}.{suffix}", key.encode()) for key in keys for suffix in suffixes]
    wanted = [(key, key.encode(), key if "txt" in suffixes else None, {}) for key in keys]
    assert read_every_way(tmp_path, members) == wanted


@pytest.mark.parametrize("names", [("s.one.wav", "s.one.txt", "s.two.txt"), ("s.1.wav", "s.2.txt")])
def test_a_transcript_without_audio_joins_no_other_key(tmp_path, names):
    found, lost = read_every_way(tmp_path, [(name, b"x") for name in names])
    assert (found[0], lost) == (names[0].removesuffix(".wav"), "no_audio")


def test_two_recordings_in_one_sample_are_refused(tmp_path):
    members = [(f"u.{name}", b"x") for name in ("clean.wav", "noisy.wav", "txt")]
    assert read_every_way(tmp_path, members) == ["bad_entry"]


def test_a_sample_that_is_cut_short_is_withheld(tmp_path):
    names = [f"{key}.{name}" for key in "uv" for name in ("audio.wav", "text.txt")]
    shard = write_tar(tmp_path / "a.tar", [(name, b"x") for name in names])
    shard.write_bytes(shard.read_bytes()[: 3 * 1024])
    assert list(by_the_loader(shard)) == [("u", b"x", "x", {}), "unreadable_shard"]
