"""Cuts as Lhotse writes them, against what Lhotse loads."""

import lhotse
import numpy as np
import pytest
import soundfile

from arkwright.audio.decode import read_clip
from arkwright.audio.source import Span

TIMES = {"a": (0, 1.2), "b": (1.10003, 1.9), "c": (2.5, 0.75)}


@pytest.fixture
def talk(write):
    samples = np.random.default_rng(0).integers(-9000, 9000, (64000, 2), dtype=np.int16)
    soundfile.write("talk.wav", samples, 16000)
    return lhotse.Recording.from_file("talk.wav")


def cut_of(recording, name="cut", channel=0, **more):
    supervisions = [
        lhotse.SupervisionSegment(key, recording.id, start, length, text=key, custom={"n": key})
        for key, (start, length) in TIMES.items()
    ]
    return lhotse.MonoCut(name, 0, 4.0, channel, supervisions, recording=recording, **more)


def assert_same_audio(utterance, cut):
    clip = read_clip(utterance.audio, utterance.span)
    np.testing.assert_array_equal(clip.samples / 32768, cut.load_audio()[0])


@pytest.mark.parametrize("windows", [False, True])
def test_a_supervision_in_several_cuts_is_read_once(windows, talk, read, caplog):
    whole = cut_of(talk)
    cuts = whole.cut_into_windows(1.0) if windows else whole.trim_to_supervisions()
    assert sum(len(cut.supervisions) for cut in cuts) > len(TIMES)
    cuts.to_file("cuts.jsonl")
    result = read("lhotse", "cuts.jsonl")
    assert [entry.key for entry in result.entries] == list(TIMES)
    for cut in whole.trim_to_supervisions(keep_overlapping=False):
        assert_same_audio(result.utterances[cut.id], cut)
    assert not caplog.text


def test_a_cut_has_its_own_channel_and_custom_values(talk, read):
    whole = cut_of(talk, channel=1, custom={"n": "cut", "room": "hall"})
    cuts = whole.trim_to_supervisions(keep_overlapping=False, keep_all_channels=True)
    cuts.to_file("cuts.jsonl")
    result = read("lhotse", "cuts.jsonl")
    for cut in cuts:
        assert_same_audio(result.utterances[cut.id], cut)
        assert result.utterances[cut.id].fields == {"n": cut.id, "room": "hall"}


def test_custom_values_come_from_the_cut_that_was_made_for_it(talk, read):
    cuts = list(cut_of(talk).trim_to_supervisions())
    for cut, key in zip(cuts, TIMES, strict=True):
        cut.custom = {"made_for": key}
    lhotse.CutSet.from_cuts(cuts).to_file("cuts.jsonl")
    assert [u.fields["made_for"] for u in read("lhotse", "cuts.jsonl").entries] == list(TIMES)


def test_one_id_on_different_audio_goes_by_its_cuts(talk, read):
    cuts = [cut_of(talk, "left", 0), cut_of(talk, "right", 1)]
    del cuts[1].supervisions[1:]
    lhotse.CutSet.from_cuts(cuts).to_file("cuts.jsonl")
    channels = {u.key: u.span.channel for u in read("lhotse", "cuts.jsonl").entries}
    assert channels == {"left-a": 0, "b": 0, "c": 0, "right": 1}


def test_a_supervision_that_no_cut_holds_whole_is_named(talk, read, caplog):
    lhotse.CutSet.from_cuts([cut_of(talk).truncate(offset=3.1)]).to_file("cuts.jsonl")
    assert [u.span for u in read("lhotse", "cuts.jsonl").entries] == [Span(2.5, 3.25, 0)]
    assert "1 supervisions, such as c, lie partly outside" in caplog.text
