"""Windows, batches, seams and the spelling of words, with no model."""

import subprocess
import sys
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

from arkwright.errors import ArkwrightError
from arkwright.recognition.models import RecogniserOptions, identify, join_heard, loading
from arkwright.recognition.models.base import Recogniser
from arkwright.recognition.models.spelling import Token, words_of
from arkwright.recognition.models.token_times import best_path, token_times, without_pauses
from arkwright.recognition.words import SAMPLE_RATE, Word, text_of


class Levels(Recogniser):
    """Hears each run of one level as a word: its number, or "?" if the window's edge may cut it."""

    def __init__(self, batch_seconds):
        self.batch_seconds, self.batches = batch_seconds, []

    def hear_batch(self, samples, seconds):
        self.batches.append(samples.shape)
        edges = (np.flatnonzero(np.diff(row, prepend=0, append=0)) for row in samples)
        return [
            [
                Word(
                    str(int(row[first])) if first and last < len(row) else "?",
                    first / SAMPLE_RATE,
                    last / SAMPLE_RATE,
                )
                for first, last in own.reshape(-1, 2)
            ]
            for row, own in zip(samples, edges, strict=True)
        ]


def spoken(random, seconds, vocabulary):
    """Words with pauses between them, as milliseconds."""
    words, time = [], 0
    while (
        end := (start := time + random.integers(20, 400)) + random.integers(60, 600)
    ) < 1000 * seconds:
        words.append(Word(str(random.integers(vocabulary) + 1), start / 1000, end / 1000))
        time = end
    return words


@pytest.mark.parametrize("batch_seconds", [0, 100])
def test_long_and_short_clips_keep_every_word_once(batch_seconds):
    random, lengths = np.random.default_rng(0), [0, 0.01, 3.1, 3.4, 30, 30.01, 56, 95]
    said = [spoken(random, seconds, 3) for seconds in lengths]
    clips = [np.zeros(round(seconds * SAMPLE_RATE), np.float32) for seconds in lengths]
    for clip, words in zip(clips, said, strict=True):
        for text, start, end, _ in words:
            clip[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] = int(text)
    model = Levels(batch_seconds)
    assert model.hear(clips) == said
    assert max(rows for rows, _ in model.batches) == (3 if batch_seconds else 1)
    assert ((2, 3.5 * SAMPLE_RATE) in model.batches) == bool(batch_seconds)


@pytest.mark.parametrize(("vocabulary", "jitter"), [(1, 0.02), (5, 0.04), (1000, 0.15)])
def test_stretches_that_disagree_on_times_are_joined(vocabulary, jitter):
    random = np.random.default_rng(vocabulary)
    said, parts = spoken(random, 600, vocabulary), []
    for start in range(0, 595, 24):
        shift = random.uniform(-jitter, jitter) - start
        words = [
            Word(
                text if start + 1 < begin < start + 28 or not 24 <= begin <= 576 else "x",
                begin + shift,
                end + shift,
            )
            for text, begin, end, _ in said
            if start <= begin < start + 30
        ]
        parts.append((start, start + 30, words))
    joined = join_heard(parts[::-1])
    assert [word.text for word in joined] == [word.text for word in said]
    assert all(one.start <= one.end <= other.start for one, other in pairwise(joined))


def test_a_word_heard_in_two_ways_at_the_seam_is_kept_once():
    parts = [(0, 30, [Word("seam", 26.7, 27.2)]), (24, 54, [Word("seem", 2.8, 3.3)])]
    assert len(join_heard(parts)) == 1


def test_words_that_one_stretch_passed_over_are_kept():
    parts = [(0, 30, [Word("early", 1, 2)]), (24, 54, [Word("late", 1, 2)])]
    assert text_of(join_heard(parts)) == "early late"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Well, it's 42%.", ["Well,", "it's", "42%."]),
        ("他说：「好」。有3个", ["他", "说：", "「好」。", "有", "3", "个"]),
        ("ที่นี่", ["ที่", "นี่"]),
        ("안녕 하세요 große", ["안녕", "하세요", "große"]),
    ],
)
def test_words_are_spelt_from_single_bytes(text, words):
    tokens = [Token(bytes([byte]), at, at + 1, 0.5) for at, byte in enumerate(text.encode())]
    found = words_of(tokens)
    assert [word.text for word in found] == words
    assert text_of(found) == text
    assert found[0][1:] == (0, len(words[0].rstrip(",").encode()), 0.5)


@pytest.mark.parametrize("seed", range(20))
def test_the_path_through_attention_is_the_best(seed):
    random = np.random.default_rng(seed)
    gain = random.normal(size=random.integers(1, 6, 2))
    tokens, frames = gain.shape

    def total(firsts):
        return sum(
            row[a:b].sum() for row, (a, b) in zip(gain, pairwise([*firsts, frames]), strict=True)
        )

    paths = combinations_with_replacement(range(frames + 1), tokens - 1)
    assert total(best_path(gain)) == pytest.approx(max(total([0, *path]) for path in paths))


def test_a_token_does_not_take_the_music_after_it():
    attention = np.full((1, 3, 900), 1e-4)
    attention[0, 0, 10:30] = attention[0, 1, 800:820] = attention[0, 2, 820:] = 0.04
    attention[0, 0, 30:800] = 2e-4
    (start, end), _ = token_times(attention, [b" end", b"."])
    assert start <= 0.2 and 0.6 <= end <= 1.3


def test_the_first_word_of_a_sentence_is_not_left_in_the_music_before_it():
    attention = np.full((1, 3, 900), 1e-4)
    attention[0, 0, 10:30] = attention[0, 1, 800:850] = attention[0, 2, 850:] = 0.02
    (start, end), (second, _) = token_times(attention, [b" A", b" wind"])
    assert 15 < start < end == second


def test_a_word_does_not_take_the_pause_before_it():
    samples = np.random.default_rng(0).normal(0, 0.001, 2 * SAMPLE_RATE)
    samples[:800] *= 50  # The end of the word before.
    samples[12800:19200] *= 100
    assert without_pauses([Word("a", 0, 1.4)], samples)[0][1:3] == pytest.approx((0.8, 1.2))


def test_a_folder_is_identified_by_the_models_files_alone(tmp_path):
    options = RecogniserOptions(model=str(tmp_path))
    with pytest.raises(ArkwrightError, match=r"has no config\.json"):
        identify(options)
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("one")
    before = identify(options)
    (tmp_path / "README.md").write_text("notes")
    assert identify(options) == before
    (tmp_path / "model.safetensors").write_text("two")
    assert identify(options) != before


def test_a_cached_model_is_identified_without_the_network_or_torch(tmp_path, monkeypatch):
    commit, cached = "ab" * 20, tmp_path / "models--some--model"
    (cached / "snapshots" / commit).mkdir(parents=True)
    (cached / "snapshots" / commit / "config.json").write_text("{}")
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    program = (
        "import sys; from arkwright.recognition.models import *\n"
        "print(identify(RecogniserOptions(model='some/model')), 'torch' in sys.modules)\n"
        "identify(RecogniserOptions(model='other/model'))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == f"{commit} False\n"
    assert "'other/model' is not a folder, and could not be fetched" in done.stderr


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ArkwrightError, match=r"needs transformers\. .*arkwright\[models\]"):
        loading.require_extra()
