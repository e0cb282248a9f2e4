"""The arithmetic behind the report, against plain Python."""

import json
import statistics
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from arkwright.manifest.schema import SCHEMA
from arkwright.report.sound import spectrogram
from arkwright.report.survey.checks import CHECKS, measure
from arkwright.report.survey.distribution import distribution, from_tally, spread, ticks
from arkwright.report.survey.manifest import Survey
from arkwright.report.wording import excerpt, percent, timespan

PLAIN = {"speed": 1.0, "duration": 2.0, "peak": 0.5, "clipped": 0, "source_rate": 16000}
PLAIN |= {"source_codec": "wav", "source_channels": 1, "audio_hash": "0"}


def batch_of(*rows):
    return pa.RecordBatch.from_pylist([PLAIN | row for row in rows], SCHEMA)


def titles(**row):
    measures = measure(batch_of(row))
    return [check.title for check in CHECKS if check.select(measures)[0]]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("the north wind and the sun were disputing", 2.5),
        ("有一回北风跟太阳在那儿争论谁的本事大", 4),
        ("きたかぜとたいようがちからくらべをしました", 2.8),
        ("바람과 햇님이 서로 힘이 더 세다고 다투고 있을 때", 4),
        ("Северный ветер и солнце спорили", 2),
        ("उत्तरी हवा और सूरज इस बात पर झगड़ रहे थे", 2.8),
    ],
)
def test_the_limits_on_speaking_rate_suit_every_script(text, seconds):
    assert titles(text=text, duration=seconds) == []
    assert titles(text=text, duration=seconds / 4) == ["Transcript too long for its audio"]
    assert titles(text=text, duration=seconds * 10) == ["Transcript too short for its audio"]


def test_what_is_not_suspect():
    assert titles(text="yes", duration=2.5) == []
    assert titles(text="through", duration=0.15) == []
    assert titles(text=None, duration=60) == []
    assert titles(clipped=32, peak=1.0) == []
    assert titles(clipped=33, peak=1.0) == ["Clipped audio"]
    assert titles(clipped=33, source_rate=48000) == []
    assert (titles(peak=0.0032), titles(peak=0.0031)) == ([], ["Silent audio"])


def test_letters_are_counted_in_any_slice():
    texts = [None, "ab", "", "é北", None, "x" * 300, None]
    batch = batch_of(*({"text": text} for text in texts))
    for start in range(len(texts)):
        for end in range(start + 1, len(texts) + 1):
            counted = measure(batch[start:end]).letters.tolist()
            assert counted == [0, 2, 0, 4, 0, 300, 0][start:end]


def test_a_survey_counts_each_utterance_once_however_it_is_batched(tmp_path):
    random = np.random.default_rng(0)
    originals = [
        {
            "key": f"u{at}",
            "speaker": f"s{at % 7}" if at % 5 else f"u{at}",
            "duration": random.uniform(1, 14),
            "peak": random.uniform(0, 0.03),
            "source_rate": int(random.choice([8000, 16000])),
        }
        for at in range(400)
    ]
    slow = [row | {"speed": 0.8, "duration": row["duration"] / 0.8} for row in originals]
    table = pa.table(batch_of(*slow, *originals))
    silent = sorted((row["peak"], row["key"]) for row in originals if row["peak"] < 10**-2.5)
    drawn = []
    for group, seed in ((1000, 0), (37, 0), (1000, 1)):
        pq.write_table(table, tmp_path / "manifest.parquet", row_group_size=group)
        survey = Survey(tmp_path / "manifest.parquet", [0.8, 1.0], seed)
        assert survey.seconds == pytest.approx(sum(row["duration"] for row in originals))
        assert (survey.speakers, sum(survey.durations.counts), survey.rates) == (7, 400, None)
        assert survey.formats == Counter(("wav", row["source_rate"], 1) for row in originals)
        found = survey.suspects[CHECKS[0]]
        assert found.count == len(silent) > 5
        assert [row["key"] for _, row in found.worst] == [key for _, key in silent[:5]]
        assert all(row["duration"] <= 10 and row["speed"] == 1 for row in survey.samples)
        drawn.append([row["key"] for row in survey.samples])
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize("seed", range(20))
def test_histograms_hold_every_value_in_its_bin(seed):
    random = np.random.default_rng(seed)
    values = random.lognormal(random.uniform(-3, 6), random.uniform(0, 2), random.integers(1, 300))
    found = distribution(values)
    last = len(found.counts) - 1
    expected = Counter(min(int(value / found.width), last) for value in values)
    assert found.counts == [expected[at] for at in range(last + 1)]
    assert last <= 40
    assert found.median == pytest.approx(statistics.median(values))


@pytest.mark.parametrize("seed", range(20))
def test_numbers_of_any_sign_and_size_are_each_in_their_bin(seed):
    random = np.random.default_rng(seed)
    scale = 10.0 ** random.integers(-4, 9)
    values = random.normal(random.uniform(-50, 50), 1, random.integers(2, 300)) * scale
    found = spread(np.array([*values, np.inf, np.nan]))
    last = len(found.counts) - 1
    expected = Counter(min(int((value - found.start) / found.width), last) for value in values)
    assert found.counts == [expected[at] for at in range(last + 1)]
    assert found.start <= found.least == values.min() < found.start + found.width
    assert last <= 41


def surveyed(folder, rows, speeds=(1.0,), **columns):
    table = pa.table(batch_of(*rows))
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    pq.write_table(table, folder / "manifest.parquet", row_group_size=7)
    return Survey(folder / "manifest.parquet", list(speeds), 0)


@pytest.mark.parametrize("seed", range(5))
def test_duplicates_are_counted_across_batches_without_speed_copies(tmp_path, seed):
    random = np.random.default_rng(seed)
    texts = [None, "", "a b", "A B", "straße", "STRASSE", *map(str, range(20))]
    rows = [
        {"key": f"u{at}", "audio_hash": str(random.integers(40)), "text": random.choice(texts)}
        for at in range(60)
    ]
    survey = surveyed(tmp_path, rows + [row | {"speed": 0.9} for row in rows], [0.9, 1.0])
    for kind, values in {
        "audio": [row["audio_hash"] for row in rows],
        "text": [row["text"].casefold() for row in rows if row["text"]],
    }.items():
        found, sizes = survey.duplicates[kind], Counter(values)
        assert found.count == len(values) - len(sizes)
        assert [size for size, _ in found.largest] == [size for _, size in sizes.most_common(5)]
    pairs = [pair for _, pair in survey.duplicates["audio"].largest]
    assert all(a["audio_hash"] == b["audio_hash"] and a["key"] != b["key"] for a, b in pairs)


def test_only_numbers_that_vary_are_plotted(tmp_path):
    def fields(at):
        own = {"votes": str(at % 3), "peak": -at, "id": f"{at:03}", "same": 1}
        return json.dumps(
            own | {"mostly": "many" if at == 19 else at} | ({"rare": at} if at > 15 else {})
        )

    rows = [{"key": f"u{at}", "fields": fields(at) if at else None} for at in range(20)]
    scores = {"mos": [None, *np.linspace(1, 5, 19)], "judge": ["a"] * 20}
    columns = surveyed(tmp_path, rows, **scores).columns
    assert {name: (sum(it.counts), it.least, it.most) for name, it in columns.items()} == {
        "mos": (19, 1, 5),
        "field.peak": (19, -19, -1),
        "rare": (4, 16, 19),
        "votes": (19, 0, 2),
    }


def test_tallies():
    assert from_tally([]) is None
    assert from_tally([[0, 5]]).counts == [5]
    assert from_tally([[0.3, 2], [0.6, 1], [0.7, 4]], 0.1).counts == [0, 0, 0, 2, 0, 0, 1, 4]
    outlier = from_tally([[10, 500], [20, 500], [9000, 1]])
    assert (outlier.width, outlier.counts[-1], outlier.most) == (1, 1, 9000)


def test_ticks_and_numbers():
    assert ticks(-0.25, 0.61, 5) == [-0.2, 0, 0.2, 0.4, 0.6]
    assert ticks(0, 2.1, 5, finest=1) == [0, 1, 2]
    shares = [percent(part, 10**6) for part in (0, 1, 1234, 999_999, 10**6)]
    assert shares == ["0%", "<0.01%", "0.12%", ">99.9%", "100%"]
    assert list(map(timespan, (0.5, 600, 3.6e7))) == ["0.5 s", "10 min", "10,000 h"]


def test_an_excerpt_is_visible_and_keeps_both_ends():
    assert excerpt("a\0\udcff\u202e\u200c", 99) == "a\\x00\\udcff\\u202e\u200c"
    assert excerpt("abcde" + "x" * 99 + "vwxyz", 11) == "abcde…vwxyz"


def test_a_spectrogram_puts_a_tone_at_its_time_and_frequency():
    tone = (9000 * np.sin(2 * np.pi * 6000 * np.arange(16000) / 16000)).astype(np.int16)
    tone[:8000] = 0
    shades = np.asarray(spectrogram(tone, 16000, 100, 80))
    assert not shades[:, :48].any()
    assert set(shades[:, 52:98].argmax(axis=0)) <= {19, 20}
    assert spectrogram(tone[-1:], 16000, 100, 80).size == (100, 80)
