from collections import Counter

import numpy as np
import pytest

from arkwright.config.egs import EgsOptions
from arkwright.egs.allocation import allocate
from arkwright.egs.selection import Candidate, select
from arkwright.errors import ConfigError


def corpus(lengths_by_speaker, prefixes=("",)):
    speakers = [(p, s, lengths) for p in prefixes for s, lengths in enumerate(lengths_by_speaker)]
    return [
        Candidate(f"{prefix}s{s}-{n}", f"{prefix}s{s}", label, int(frames), "", f"s{s}-{n}")
        for label, (prefix, s, lengths) in enumerate(speakers)
        for n, frames in enumerate(lengths)
    ]


def plan(candidates, seed=0, **settings):
    options = EgsOptions(splits=["train"], **settings)
    selection = select(candidates, options, seed)
    return selection, list(allocate(selection, options, seed))


@pytest.mark.parametrize("seed", range(40))
def test_any_corpus_gives_valid_archives(seed):
    rng = np.random.default_rng(seed)
    lengths = [rng.integers(1, rng.integers(25, 200), rng.integers(1, 15)) for _ in range(12)]
    candidates = corpus(lengths, ("", "sp0.9-")[: 1 + seed % 2])
    settings = {"min_frames": 20, "max_frames": int(rng.integers(20, 150)), "repeats": 2}
    settings |= {"frames_per_archive": 4000, "min_speaker_utterances": 2}
    selection, archives = plan(candidates, seed, **settings)
    training, heldout, diagnostic, skipped = selection

    accounted = {each.key for each in training + heldout} | {skip.key for skip in skipped}
    assert all(each.key in accounted or each.speaker in accounted for each in candidates)
    assert len(heldout) == len(diagnostic) <= len(training + heldout) / 10
    assert not {each.original for each in training} & {each.original for each in heldout}
    pools = {"egs": training, "valid_egs": heldout, "train_diagnostic_egs": diagnostic}
    for kind, _, frames, chunks in archives:
        assert 20 <= frames <= settings["max_frames"]
        assert 0 < len(set(chunks)) == len(chunks) <= 4000 // frames
        assert all(each in pools[kind] and 0 <= at <= each.frames - frames for each, at in chunks)
    served = {each.speaker for a in archives if a.kind == "egs" for each, _ in a.chunks}
    assert served == {each.speaker for each in training + heldout}
    assert plan(candidates, seed, **settings)[1] == archives != plan(candidates, 99, **settings)[1]


def test_speakers_are_balanced_not_hours():
    candidates = corpus([[900] * 100, [900] * 3, [600]])
    _, archives = plan(candidates, heldout_utterances=0, repeats=2, frames_per_archive=20_000)
    assert len(archives) == 10
    totals = Counter(each.label for archive in archives for each, _ in archive.chunks)
    assert len(totals) == 3 and max(totals.values()) - min(totals.values()) <= 1
    frames = sum(archive.frames * len(archive.chunks) for archive in archives)
    assert frames == pytest.approx(2 * sum(each.frames for each in candidates), rel=0.02)
    lengths = sorted(archive.frames for archive in archives)
    assert lengths[0] <= 220 and lengths[-1] >= 380
    labels = [each.label for each, _ in archives[0].chunks]
    assert labels != sorted(labels) and labels[:-3] != labels[3:]


def test_speakers_with_exactly_one_chunk():
    _, archives = plan(corpus([[200], [200], [900]]), repeats=50)
    for archive in archives:
        counts = Counter(each.label for each, _ in archive.chunks)
        assert archive.frames == 200 and counts[0] == counts[1] == 1 < counts[2]


def test_limits_are_reported():
    candidates = corpus([[199, 150], [500, 100], [500] * 5])
    selection, _ = plan(candidates, min_speaker_utterances=2, max_speaker_utterances=3)
    assert [(kind, key[:2], reason) for kind, key, reason, _ in selection.skipped] == [
        *[("utterance", "s0", "too_short")] * 2,
        ("speaker", "s0", "too_short"),
        ("utterance", "s1", "too_short"),
        ("speaker", "s1", "too_few_utterances"),
        *[("utterance", "s2", "over_limit")] * 2,
    ]
    assert [each.speaker for each in selection.training] == ["s2"] * 3


def test_diagnostic_lengths_are_geometric():
    selection, archives = plan(corpus([[900] * 20] * 5), min_frames=100, heldout_utterances=7)
    assert len(selection.heldout) == 7
    for kind in ("valid_egs", "train_diagnostic_egs"):
        assert [archive.frames for archive in archives if archive.kind == kind] == [100, 200, 400]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_frames": 500}, r"min_frames \(500\) is more than max_frames"),
        ({"min_utterance_frames": 100}, "more than min_utterance_frames"),
        ({"frames_per_archive": 399}, "more than frames_per_archive"),
        ({"splits": ["a", "a"]}, "twice"),
        ({"vad": {"frame_context": 1}}, "frames_context"),
    ],
)
def test_impossible_settings(settings, message):
    with pytest.raises(ConfigError, match=message):
        EgsOptions.parse({"splits": ["train"]} | settings)
