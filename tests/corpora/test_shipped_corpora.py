"""The readers of large corpora: every row and member ends as an utterance or a reject."""

import gzip
import json
import random
import tracemalloc

import pytest
from corpora.shipped_support import (
    LIBRITTS,
    MLS,
    content_of,
    cut,
    emilia_tar,
    fleurs_row,
    nemo_line,
    recordings,
    segment,
    sound,
    supervision,
    tar,
)

from arkwright.audio.source import Span
from arkwright.corpora import segmented_json
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.readers import fleurs, nemo, shar
from arkwright.corpora.registry import read_source
from arkwright.errors import ArkwrightError

WORDS = ["007", "NA", '"open', "żółw", "你好", "a|b", "x,y", "{[", "\\n", "#1", "it's"]


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(1, 4)))


def places(result):
    return {key: (reject.reason, reject.source) for key, reject in result.rejects.items()}


def test_mls(write, read):
    rows = "12_5_000000\tżółw idzie\n12_5_000001\tlost\n99_9_0\tno book\n12_5_000002\ta\tb\nnote\n"
    book, listed = "c/mls_polish/train/audio/12/5", "c/mls_polish/train/transcripts.txt"
    write(MLS | {listed: rows, f"{book}/12_5_000002.flac": "", f"{book}/12_5_000003.flac": ""})
    result = read("mls", "c/mls_polish/train")
    [utterance] = result.utterances.values()
    assert (utterance.text, utterance.speaker) == ("żółw idzie", "12")
    assert (utterance.span, utterance.fields) == (Span(), {"gender": "f"})
    assert places(result) == {
        "12_5_000001": ("no_audio", f"{listed}:2"),
        "99_9_0": ("no_audio", f"{listed}:3"),
        "12_5_000002": ("bad_entry", f"{listed}:4"),
        f"{listed}:5": ("bad_entry", f"{listed}:5"),
        "12_5_000003": ("no_transcript", f"{book}/12_5_000003.flac"),
    }
    assert {listed, book} <= result.watched
    assert len(read("mls", "c/mls_polish/train", transcripts=False).utterances) == 3
    with pytest.raises(ArkwrightError, match=r"more than one transcripts.txt \(dev/"):
        read("mls", "c/mls_polish")


def test_libritts(write, read, caplog):
    write(LIBRITTS)
    [utterance] = read("libritts", "c/dev-clean").utterances.values()
    assert (utterance.key, utterance.text) == ("84_1_000001_000000", '"doctor No')
    assert (utterance.speaker, utterance.fields) == ("84", {"gender": "f"})
    assert [*read("libritts", "c/dev-clean", columns={"text": "original"}).texts.values()] == [
        '"Dr. No'
    ]
    assert not caplog.text
    with pytest.raises(ArkwrightError, match="can only be"):
        read("libritts", "c/dev-clean", columns={"speaker": "x"})


def test_fleurs_is_read_in_its_tar_or_unpacked(write, read):
    members = {"dev/1.wav": "one", "dev/2.wav": "two", "dev/4.wav": "", "dev/5.wav": None}
    rows = "".join(map(fleurs_row, (1, 2, 3, 5)))
    write({"c/dev.tsv": rows, "c/test.tsv": "", "c/audio/dev.tar": tar(members)})
    result = read("fleurs", "c", split="validation")
    assert {key: content_of(it) for key, it in result.utterances.items()} == {
        "1": b"one",
        "2": b"two",
    }
    assert result.utterances["1"].fields == {"sentence_id": "7", "gender": "female"}
    assert places(result) == {
        "3": ("no_audio", "c/dev.tsv:3"),
        "5": ("bad_entry", "c/dev.tsv:4"),
        "4": ("no_transcript", "c/audio/dev.tar:dev/4.wav"),
    }
    assert "c/audio/dev" in result.watched
    write({"c/audio/dev/1.wav": ""})
    unpacked = read("fleurs", "c/dev.tsv", columns={"text": "original"})
    assert (unpacked.paths, unpacked.texts) == ({"1": "c/audio/dev/1.wav"}, {"1": '"Hi there'})
    with pytest.raises(ArkwrightError, match=r"must be in c/audio/test.tar.gz"):
        read("fleurs", "c/test.tsv")
    with pytest.raises(ArkwrightError, match="not the list of `split: test`"):
        read("fleurs", "c/dev.tsv", split="test")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("format", ["mls", "libritts", "fleurs"])
def test_rows_and_clips_are_each_accounted_for_once(format, seed, write, read):
    rng = random.Random(seed)
    keys = [f"{rng.randrange(3)}_{rng.randrange(2)}_{number}" for number in range(30)]
    texts, heard = {it: sentence(rng) for it in rng.sample(keys, 24)}, rng.sample(keys, 24)
    listed, row, clip = {
        "mls": ("transcripts.txt", "{0}\t{1}\n".format, "audio/{1}/{2}/{0}.opus"),
        "libritts": ("0/0/0_0.trans.tsv", "{0}\tother\t{1}\n".format, "0/0/{0}.wav"),
        "fleurs": ("train.tsv", fleurs_row, "audio/train/{0}.wav"),
    }[format]
    rows = "".join(row(*it) for it in texts.items()).replace("\n", rng.choice(["\n", "\t\r\n"]))
    write({f"c/{listed}": rows.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))})
    write({"c/" + clip.format(key, *key.split("_")): key for key in heard})
    result = read(format, "c")
    assert len(result.entries) == len({*texts, *heard})
    assert result.texts == {key: texts[key] for key in heard if key in texts}
    assert all(content_of(it) == key.encode() for key, it in result.utterances.items())
    assert result.reasons == dict.fromkeys(texts.keys() - heard, "no_audio") | dict.fromkeys(
        heard - texts.keys(), "no_transcript"
    )


def test_gigaspeech(write, read, caplog):
    first = [
        segment("a1", "XL", "S", text="YES <COMMA> <NOISE> SIR <QUESTIONMARK>"),
        segment("a2", "XL"),
        segment("a3", "S", text="<SIL> <MUSIC>"),
        segment("a4", "S", end=0.25),
        segment("a5", "S", end=None),
        segment("a6", "S", text=""),
        segment("a7"),
        "stray",
    ]
    write({"c/GigaSpeech.json": recordings(a=first, b=[segment("b1", "S", speaker="ann")], c=[])})
    result = read("gigaspeech", "c", subset="s")
    assert result.texts == {"a1": "YES, SIR?", "b1": "HELLO"}
    assert result.paths == {"a1": "c/audio/a.opus", "b1": "c/audio/b.opus"}
    assert [(it.span, it.speaker) for it in result.utterances.values()] == [
        (Span(0.5, 1.5), None),
        (Span(0.5, 1.5), "ann"),
    ]
    assert places(result) == {
        "a3": ("no_speech", "c/GigaSpeech.json#1.3"),
        "a4": ("bad_segment", "c/GigaSpeech.json#1.4"),
        "a5": ("bad_segment", "c/GigaSpeech.json#1.5"),
        "a6": ("no_transcript", "c/GigaSpeech.json#1.6"),
        "c/GigaSpeech.json#1.8": ("bad_entry", "c/GigaSpeech.json#1.8"),
    }
    assert "1 segments and 1 recordings without segments are in no subset" in caplog.text


@pytest.mark.parametrize(
    ("content", "subset", "message"),
    [
        (recordings(a=[segment("a", "DEV")]), None, "choose a `subset`"),
        (recordings(a=[segment("a", "DEV", "XL")]), "M", "subset M; it has DEV, XL"),
        (
            recordings(a=[segment("a", "M")], b=[segment("b", "M")])[:-40],
            "M",
            "json#2: cannot read",
        ),
        ('{"clips": [{"segments": []}]}', "M", "no list `audios`"),
        ('{"audios": [' + "[" * 100_000, "M", "nested deeper"),
    ],
    ids=range(5),
)
def test_what_stops_gigaspeech(content, subset, message, write, read):
    write({"c/GigaSpeech.json": content})
    with pytest.raises(ArkwrightError, match=message):
        read("gigaspeech", "c", subset=subset)


@pytest.mark.parametrize("seed", range(5))
def test_wenetspeech_gives_what_the_whole_json_holds(seed, write, read):
    rng = random.Random(seed)

    def shuffled(**values):
        return dict(rng.sample(list(values.items()), len(values)))

    def made(sid):
        times = {"begin_time": (begin := rng.randrange(9000) / 100), "end_time": begin + 1}
        subsets = {"subsets": rng.sample(["L", "M", "DEV"], 2)} if rng.random() < 0.9 else {}
        return shuffled(sid=sid, text=sentence(rng), confidence=rng.random(), **times, **subsets)

    audios = [
        shuffled(path=f"{a}.opus", tags=["x"], segments=[made(f"{a}_{n}") for n in range(a)])
        for a in range(8)
    ]
    text = json.dumps(
        shuffled(audios=audios, version="1", more={"audios": [1]}), indent=seed or None
    )
    write({"c/WenetSpeech.json.gz": gzip.compress(text.encode())})
    assert [
        (it.key, it.audio.location, it.text, it.span, it.fields["confidence"])
        for it in read("wenetspeech", "c", subset="M").entries
    ] == [
        (
            s["sid"],
            f"c/{a['path']}",
            s["text"],
            Span(s["begin_time"], s["end_time"]),
            s["confidence"],
        )
        for a in audios
        for s in a["segments"]
        if "M" in s.get("subsets", ())
    ]


def test_the_json_is_never_whole_in_memory(write, monkeypatch):
    long = {f"r{n}": [segment(f"s{n}", "XL", text="A " * 50_000)] for n in range(100)}
    write({"c/GigaSpeech.json": recordings(**long, last=[segment("last", "S")])})
    options = SourceOptions.parse({"format": "gigaspeech", "path": "c", "subset": "S"})
    assert len(list(read_source(options, str))) == 1
    tracemalloc.start()
    try:
        list(read_source(options, str))
        assert tracemalloc.get_traced_memory()[1] < 4_000_000  # of 10 MB
    finally:
        tracemalloc.stop()
    monkeypatch.setattr(segmented_json, "MAX_RECORDING_LENGTH", 50_000)
    write({"c/GigaSpeech.json": recordings(a=[segment("a", "S", text="A " * 400_000)])})
    with pytest.raises(ArkwrightError, match="over the limit of 50,000 characters"):
        list(read_source(options, str))


def test_emilia_has_no_stale_path(write, read):
    write({"c/EN/EN-B000000.tar": emilia_tar("EN_S0_W1")})
    utterance = read("emilia", "c/EN").utterances["EN_S0_W1"]
    assert utterance.fields == {"speaker": "EN_S0", "lang": "en", "dnsmos": 3.25}
    assert (utterance.text.strip(), content_of(utterance)) == ("Hello.", b"mp3")


def test_shar(write, read, caplog):
    array = {"storage_type": "shar", "storage_path": "", "shape": [3]}
    cuts = [
        cut("sp0.9/a", supervision("a"), start=7.0, custom={"snr": 3, "embedding": array}),
        cut("two", supervision("b", 0.5, 1), supervision("c", 1.5), supervision("d", -1)),
        cut("again", supervision("c")),
        cut("silent", supervision("e")),
    ]
    members = {"sp0.9/a.original": "a", "sp0.9/a.json": "{}", "two.flac": "2", "again.flac": "c"}
    members |= {"silent.nodata": "", "silent.nometa": "", "stray.flac": ""}
    write({"c/cuts.000000.jsonl": cuts, "c/recording.000000.tar": tar(members)})
    write({"c/topic.000000.jsonl": [{"cut_id": "sp0.9/a", "topic": "boats"}], "c/x.tar.idx": ""})
    result = read("shar", "c")
    assert {k: (it.text, it.span, content_of(it)) for k, it in result.utterances.items()} == {
        "sp0.9/a": ("a", Span(), b"a"),
        "two-b": ("b", Span(0.5, 1.5), b"2"),
        "again": ("c", Span(), b"c"),
    }
    assert result.utterances["sp0.9/a"].fields == {"snr": 3, "topic": "boats"}
    assert "embedding were left out" in caplog.text
    assert places(result) == {
        "two-c": ("duplicate", "c/cuts.000000.jsonl:2"),
        "two-d": ("bad_segment", "c/cuts.000000.jsonl:2"),
        "silent": ("no_audio", "c/cuts.000000.jsonl:4"),
        "stray": ("no_transcript", "c/recording.000000.tar:stray.flac"),
    }
    write({"c/cuts.000001.jsonl": cuts})
    assert len(read("shar", "c/recording.000000.tar").entries) == 7
    with pytest.raises(ArkwrightError, match=r"000001.jsonl: the recording tar .* is missing"):
        read("shar", "c")


def test_nemo(write, read):
    lines = [
        nemo_line("a.wav", offset=0.0, duration=1.0),
        nemo_line("a-sub1.wav", offset=1.0, duration=0.5, lang="en"),
        nemo_line("b-sub2.wav", duration=2.0),
        nemo_line("c.wav", duration=1.0),
        nemo_line("d.wav", _skipme="noisy"),
        nemo_line("e.wav"),
        nemo_line("f.wav", 1),
    ]
    members = {"a.wav": "a", "b-sub2.wav": sound(2), "c.flac": sound(2, "FLAC"), "d.wav": ""}
    write({"c/audio_0.tar": tar(members | {"g.wav": ""}), "c/tarred_audio_manifest.json": "old"})
    write({(manifest := "c/tarred_audio_manifest_version_1.json"): lines})
    result = read("nemo", "c")
    assert {k: (it.span, content_of(it), it.fields) for k, it in result.utterances.items()} == {
        "a-00000000-00001000": (Span(0, 1), b"a", None),
        "a-sub1-00001000-00001500": (Span(1, 1.5), b"a", {"lang": "en"}),
        "b-sub2": (Span(), members["b-sub2.wav"], None),
        "c-00000000-00001000": (Span(0, 1), members["c.flac"], None),
    }
    assert list(places(result).values()) == [
        ("not_selected", f"{manifest}:5"),
        ("no_audio", f"{manifest}:6"),
        ("missing_file", f"{manifest}:7"),
        ("no_transcript", "c/audio_0.tar:g.wav"),
    ]
    assert read("nemo", manifest).reasons["audio_0-g"] == "not_selected"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("format", ["nemo", "shar"])
def test_lines_find_their_members_in_any_order(format, seed, write, read):
    rng = random.Random(seed)
    homes = {f"u{number}": rng.randrange(4) for number in range(30)}
    texts = {it: sentence(rng) for it in rng.sample([*homes], rng.choice([26, 30]))}
    heard = rng.sample([*homes], 26)
    for shard in range(4):
        members = tar({f"{key}.wav": key for key in heard if homes[key] == shard})
        own = {key: text for key, text in texts.items() if homes[key] == shard}
        if format == "shar":
            cuts = [cut(key, supervision(key) | {"text": text}) for key, text in own.items()]
            write({f"c/recording.{shard:06}.tar": members, f"c/cuts.{shard:06}.jsonl": cuts})
        else:
            lines = [nemo_line(f"{key}.wav", shard, text=text) for key, text in own.items()]
            write({f"c/audio_{shard}.tar": members})
            write({f"c/sharded_manifests/manifest_{shard}.json": lines})
    if format == "nemo" and seed % 2:
        shards = {key: None if seed > 4 else home for key, home in homes.items()}
        lines = [nemo_line(f"{key}.wav", shards[key], text=text) for key, text in texts.items()]
        write({"c/tarred_audio_manifest.json": lines})
    result = read(format, "c")
    assert result.texts == {key: texts[key] for key in heard if key in texts}
    assert all(content_of(it) == key.encode() for key, it in result.utterances.items())
    assert sorted(result.reasons.values()) == (
        ["no_audio"] * len(texts.keys() - heard) + ["no_transcript"] * len(heard - texts.keys())
    )


def test_nemo_joins_buckets_but_not_splits(write, read):
    for name, folder in enumerate(("c/train/bucket1", "c/train/bucket2", "c/dev")):
        write({f"{folder}/audio_0.tar": tar({f"{name}.wav": ""})})
        write({f"{folder}/tarred_audio_manifest.json": [nemo_line(f"{name}.wav")]})
    assert list(read("nemo", "c/train").utterances) == ["0", "1"]
    with pytest.raises(ArkwrightError, match="more than one tarred set"):
        read("nemo", "c")


@pytest.mark.parametrize(
    ("reader", "needed", "others"),
    [
        (fleurs, ["dev.tsv", "audio/dev.tar.gz"], ["train.tsv", "audio/train.tar.gz"]),
        (shar, ["cuts.000000.jsonl.gz", "recording.000000.tar"], ["features.000000.tar"]),
        (
            nemo,
            ["tarred_audio_manifest.json", "audio_0.tar"],
            ["sharded_manifests/manifest_0.json"],
        ),
    ],
)
def test_only_what_is_read_is_fetched(reader, needed, others):
    options = SourceOptions.parse({"format": "fleurs", "path": "c", "split": "dev"})
    assert reader.files_needed(options, [*needed, *others, "README.md"], bytes) == needed


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ('12_5_000000\t"Yes"', '"Yes"'),
        ('12_5_000000\t"Yes" or "no"', '"Yes" or "no"'),
        ('12_5_000000\t"say ""yes"""', 'say "yes"'),
        ('"12_5_000000"\t"Yes"', "Yes"),
    ],
)
def test_quotes_are_text_unless_a_csv_writer_left_them(row, text, write, read):
    write(MLS | {"c/mls_polish/train/transcripts.txt": row})
    assert read("mls", "c/mls_polish/train").texts == {"12_5_000000": text}


def test_a_list_without_tabs_or_without_rows(write, read):
    write(MLS | {"c/mls_polish/train/transcripts.txt": "12_5_000000;yes\n"})
    with pytest.raises(ArkwrightError, match="no line has a tab"):
        read("mls", "c/mls_polish/train")
    write({"c/mls_polish/train/transcripts.txt": ""})
    assert read("mls", "c/mls_polish/train").reasons == {"12_5_000000": "no_transcript"}
