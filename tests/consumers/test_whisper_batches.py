"""WhisperLoader against Whisper's own processor."""

import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loader.corpus import RATE, Said, said, write_lines, write_split
from workflow_support import ROOT

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.features import fbank, whisper
from arkwright.formats.ark import matrix_parts

transformers = pytest.importorskip("transformers")
from arkwright.loader import WhisperLoader  # noqa: E402

pytestmark = pytest.mark.consumers
MODEL = "openai/whisper-tiny"


def small_processor(bins=80):
    """Whisper's classes over a vocabulary of bytes, which needs no download."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    vocab = {byte: number for number, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = transformers.WhisperTokenizer(vocab=vocab, merges=[])
    marks = ["startoftranscript", *LANGUAGES, "translate", "transcribe", "notimestamps"]
    tokenizer.add_tokens([f"<|{mark}|>" for mark in marks], special_tokens=True)
    return transformers.WhisperProcessor(transformers.WhisperFeatureExtractor(bins), tokenizer)


@pytest.fixture(scope="module", params=[80, 128, pytest.param(MODEL, marks=pytest.mark.models)])
def processor(request):
    if request.param == MODEL:
        return transformers.WhisperProcessor.from_pretrained(MODEL)
    return small_processor(request.param)


@pytest.fixture(scope="module")
def small():
    return small_processor()


def rows_of(loader):
    return {
        key: {name: values[row] for name, values in batch.items()}
        for batch in loader
        for row, key in enumerate(batch["keys"])
    }


def theirs(processor, utterance):
    samples = utterance.samples.astype(np.float32) / 32768
    made = processor.feature_extractor(samples, sampling_rate=RATE, return_attention_mask=True)
    return made["input_features"][0], made["attention_mask"][0]


def store(folder, spoken, compute):
    lines = []
    with (folder / "feats.ark").open("wb") as ark:
        for utterance in spoken:
            lines.append(f"{utterance.key} {ark.name}:{ark.tell()}")
            ark.writelines(matrix_parts(compute(utterance.samples)))
    write_lines(folder / "text", [f"{each.key} {each.text}" for each in spoken])
    return write_lines(folder / "feats.scp", lines)


def test_features_from_audio_are_the_processors(tmp_path, processor):
    lengths = [200, 1600, 1601, 1639, 1721, 1759, 479_600, 479_841, 480_000]
    spoken = [said(number, length) for number, length in enumerate(lengths)]
    rows = rows_of(WhisperLoader(write_split(tmp_path, spoken), processor, language="en"))
    for utterance in spoken:
        feats, mask = theirs(processor, utterance)
        np.testing.assert_allclose(rows[utterance.key]["input_features"], feats, atol=1e-4)
        np.testing.assert_array_equal(rows[utterance.key]["attention_mask"], mask)


def test_stored_features_are_the_processors_but_where_the_audio_ends(tmp_path, processor):
    spoken = [said(number, length) for number, length in enumerate([1600, 1759, 4321, 480_000])]
    bins = processor.feature_extractor.feature_size
    source = store(tmp_path, spoken, lambda samples: whisper(samples, num_mel_bins=bins))
    rows = rows_of(WhisperLoader(source, processor, language="en"))
    for utterance in spoken:
        row, end = rows[utterance.key], utterance.length // 160
        errors = np.abs(row["input_features"] - theirs(processor, utterance)[0]).max(axis=0)
        assert set(np.flatnonzero(errors > 1e-4)) <= set(range(end - 1, end + 3))
        assert row["attention_mask"].sum() == end


class Shaped(Said):
    """Faint, but for a loud burst that its number places: near the end, or anywhere."""

    @property
    def samples(self):
        random = np.random.default_rng(self.number)
        samples = random.integers(-1, 2, self.length, np.int16)
        at = max(self.length - random.integers(1, [60, 300, 1500, self.length][self.number % 4]), 0)
        samples[at : at + 100] = random.integers(0, 30000)
        return samples


def stored_beside_shards(folder, spoken, compute, codec="wav"):
    write_split(folder, spoken, codec=codec)
    table = pq.read_table(folder / "manifest.parquet").to_pydict()
    table["num_frames"] = [length // 160 for length in table["num_samples"]]
    schema = pq.read_schema(folder / "manifest.parquet")
    pq.write_table(pa.table(table, schema), folder / "manifest.parquet")
    return store(folder, spoken, compute)


@pytest.mark.parametrize("codec", ["wav", "flac"])
def test_stored_features_beside_lossless_shards_are_the_processors(tmp_path, small, codec):
    lengths = [400, 1600, 1601, 1639, 1721, 1759, 479_600, 479_841, 480_000]
    lengths += np.random.default_rng(0).integers(400, 9000, 23).tolist()
    spoken = [Shaped(*said(number, length)) for number, length in enumerate(lengths)]
    spoken.append(said(len(spoken), 4321))
    source = stored_beside_shards(tmp_path, spoken, whisper, codec)
    rows = rows_of(WhisperLoader(source, small, language="en"))
    for utterance in spoken:
        feats, mask = theirs(small, utterance)
        np.testing.assert_allclose(rows[utterance.key]["input_features"], feats, atol=1e-4)
        np.testing.assert_array_equal(rows[utterance.key]["attention_mask"], mask)


@pytest.mark.parametrize("case", ["opus", "removed", "other audio"])
def test_stored_features_stand_alone_without_their_very_audio(tmp_path, small, case):
    def compute(samples):
        return whisper(samples // 2 if case == "other audio" else samples)

    spoken = [said(0, 4321)]
    source = stored_beside_shards(tmp_path, spoken, compute, "opus" if case == "opus" else "wav")
    if case == "removed":
        (tmp_path / "000.tar").unlink()
    (batch,), stored = WhisperLoader(source, small, language="en"), compute(spoken[0].samples)
    np.testing.assert_array_equal(batch["input_features"][0, :, : len(stored)], stored.T)


def test_tokens_are_the_processors(tmp_path, processor):
    cases = [
        ("Hello, world.", {}, "fr", "transcribe"),
        ("北风。", {"lang": "<CN>", "task": "<TRANSCRIBE>"}, "zh", "transcribe"),
        ("Good day", {"lang": "German", "task": "translate"}, "de", "translate"),
        ("Olá", {"lang": "pt-BR"}, "pt", "transcribe"),
        ("Grüezi", {"lang": "gsw"}, "de", "transcribe"),
        ("Good night", {"extra": {"lang": "it", "task": "translate"}}, "it", "translate"),
    ]
    spoken = [said(n, text=text, **fields) for n, (text, fields, *_) in enumerate(cases)]
    source = write_split(tmp_path, spoken)
    loader = WhisperLoader(source, processor, language="fr", languages={"gsw": "de"})
    rows, tokenizer = rows_of(loader), processor.tokenizer
    for utterance, (text, _, language, task) in zip(spoken, cases, strict=True):
        tokenizer.set_prefix_tokens(language, task, predict_timestamps=False)
        ids, row = tokenizer(text).input_ids, rows[utterance.key]
        padding = len(row["labels"]) - len(ids) + 1
        assert row["labels"].tolist() == ids[1:] + [-100] * padding
        assert row["decoder_input_ids"].tolist() == ids[:-1] + [tokenizer.eos_token_id] * padding
        assert loader.tokenizer.decode(row["labels"]) == text


def test_augmentation_leaves_the_silence(tmp_path, small):
    source, config = write_split(tmp_path, [said(0)]), {"masks": {"max_frames": 5}}
    (plain,), (masked,) = (WhisperLoader(source, small, it, language="en") for it in ({}, config))
    assert (masked["input_features"][..., :10] == 0).any()
    assert (masked["input_features"][..., 12:] == plain["input_features"][..., 12:]).all()


def test_what_whisper_cannot_take_is_dropped_with_a_warning(tmp_path, small, caplog):
    spoken = [said(0, 480_001), said(1, text="a" * 445), said(2, text="a" * 444)]
    loader = WhisperLoader(write_split(tmp_path, spoken), small, language="en")
    (batch,) = loader
    assert batch["labels"].shape == (1, 448)
    assert loader.dropped == {"too_long": 1, "too_many_tokens": 1}
    assert "The filter drops" in caplog.text


def test_normalised_transcripts_are_warned_of(tmp_path, small, caplog):
    for name, text in {"kept": "It's so.", "normalised": "IT'S SO"}.items():
        assert not caplog.text
        source = write_split(tmp_path / name, [said(n, text=text) for n in range(10)])
        WhisperLoader(source, small, language="en")
    assert "only capitals and no punctuation" in caplog.text


@pytest.mark.parametrize(
    ("fields", "options", "error", "message"),
    [
        ({}, {"language": None}, ArkwrightError, "u.0000: it has no `lang`"),
        ({"lang": "xx"}, {}, ArkwrightError, "u.0000: this model has no language 'xx'"),
        ({"task": "<CAPTION>"}, {}, ArkwrightError, "u.0000: the task is 'caption'"),
        ({"text": "a <|en|>"}, {}, ArkwrightError, "u.0000: the text holds <|en|>"),
        ({}, {"language": "elvish"}, ConfigError, "no language 'elvish'"),
        ({}, {"config": {"batch": {"max_frames": 9}}}, ConfigError, "batch.max_frames cannot"),
        ({}, {"config": {"filter": {"max_frames": 3001}}}, ConfigError, "at most 3000"),
    ],
)
def test_mistakes_are_met_when_building(tmp_path, small, fields, options, error, message):
    source = write_split(tmp_path, [said(0, **fields)])
    with pytest.raises(error, match=re.escape(message)):
        WhisperLoader(source, small, **{"language": "en"} | options)


@pytest.mark.parametrize("compute", [fbank, lambda samples: whisper(samples, num_mel_bins=128)])
def test_other_stored_features_are_refused(tmp_path, small, compute):
    with pytest.raises(ArkwrightError, match=r"u\.0000 are not this model's"):
        list(WhisperLoader(store(tmp_path, [said(0)], compute), small, language="en"))


def test_a_stream_that_was_pickled_for_a_worker_gives_the_same_rows(tmp_path, small):
    spoken = [said(0, lang="de"), said(1, 2000, lang="fr")]
    (planned,) = WhisperLoader(write_split(tmp_path / "a", spoken), small)
    stream = WhisperLoader(write_split(tmp_path / "b", spoken, manifest=False), small)
    (streamed,) = pickle.loads(pickle.dumps(stream))
    for name in ("input_features", "attention_mask", "decoder_input_ids", "labels"):
        np.testing.assert_array_equal(streamed[name], planned[name], strict=True)


@pytest.mark.models
def test_the_manuals_example_trains(tmp_path, monkeypatch):
    section = (ROOT / "docs/training.md").read_text().partition("\n## Fine-tuning Whisper\n")[2]
    write_split(tmp_path / "results/train", [said(0), said(1)])
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], {})
    state = json.loads((tmp_path / "run/checkpoint-2/trainer_state.json").read_text())
    assert state["global_step"] == 2


@pytest.mark.models
def test_the_example_lowers_the_loss_on_the_demo(demo_results):
    command = [sys.executable, ROOT / "examples/finetune_whisper.py", demo_results]
    options = ["--language", "en", "--steps", "4", "--batch-size", "2", "--freeze-encoder"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stderr
    before, after = re.search(r"Loss on dev: (\S+) -> (\S+)", done.stdout).groups()
    assert float(after) < 0.9 * float(before)
