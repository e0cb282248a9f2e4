"""Shar as Lhotse itself writes it is read with the samples that Lhotse loads."""

import numpy as np
import pytest
from workflow_support import noise, write_wav

from arkwright.audio.decode import read_clip
from arkwright.corpora.detect import detect
from arkwright.corpora.options import SourceOptions
from arkwright.corpora.registry import read_source
from arkwright.corpora.utterance import Utterance

pytestmark = [pytest.mark.consumers, pytest.mark.filterwarnings("ignore")]


@pytest.fixture
def talk(tmp_path):
    """A cut of the second channel, with a short remark inside a longer one."""
    import lhotse

    write_wav(tmp_path / "talk.wav", np.stack([noise(1, 4), noise(2, 4)], axis=1))
    recording = lhotse.Recording.from_file(tmp_path / "talk.wav")
    times = {"a": (0.25, 1), "b": (1.5, 2), "c": (2, 0.5)}
    supervisions = [
        lhotse.SupervisionSegment(name, "talk", *span, 1, f"said {name}", speaker=name.upper())
        for name, span in times.items()
    ]
    return lhotse.MonoCut("talk", 0, 4, 1, supervisions, recording=recording, custom={"snr": 7})


def read(folder):
    [source] = detect(folder)["train"]["sources"]
    entries = list(read_source(SourceOptions.parse(source), str))
    return {it.key: it for it in entries if isinstance(it, Utterance)}, entries


@pytest.mark.parametrize("codec", ["wav", "flac", "original", "mp3", "opus"])
@pytest.mark.parametrize("shard_size", [2, None])
def test_trimmed_cuts(codec, shard_size, talk, tmp_path):
    import lhotse

    cuts = lhotse.CutSet([talk]).trim_to_supervisions(keep_overlapping=False).to_eager()
    cuts = (cuts + cuts.perturb_speed(0.9)).to_eager()
    (folder := tmp_path / "shar").mkdir()
    files = cuts.to_shar(folder, {"recording": codec, "snr": "jsonl"}, shard_size=shard_size)
    utterances, entries = read(folder)
    assert len(entries) == len(utterances) == 6
    for cut in lhotse.CutSet.from_shar(files):
        ours, theirs = utterances[cut.id], cut.supervisions[0]
        assert (ours.text, ours.speaker, ours.fields["snr"]) == (theirs.text, theirs.speaker, 7)
        clip = read_clip(ours.audio, ours.span)
        assert len(clip.samples) / clip.sample_rate == pytest.approx(cut.duration, abs=0.001)
        if codec not in ("mp3", "opus"):
            assert_same_samples(clip, cut.load_audio())


def assert_same_samples(clip, loaded):
    np.testing.assert_array_equal(np.ravel(clip.samples), loaded[0] * 32768)


@pytest.mark.parametrize(
    ("reshape", "rejected"),
    [
        (lambda cuts: cuts, []),
        (lambda cuts: cuts.trim_to_supervisions(), ["duplicate", "duplicate"]),
        (lambda cuts: cuts.cut_into_windows(3), ["bad_segment", "bad_segment"]),
    ],
    ids=["whole", "overlapping", "windows"],
)
def test_a_supervision_is_taken_once_and_only_whole(reshape, rejected, talk, tmp_path):
    import lhotse

    (folder := tmp_path / "shar").mkdir()
    reshape(lhotse.CutSet([talk])).to_shar(folder, {"recording": "flac"}, shard_size=1)
    utterances, entries = read(folder)
    assert [it.reason for it in entries if it.key not in utterances] == rejected
    whole = [it for it in talk.supervisions if it.id != "b" or "bad_segment" not in rejected]
    assert sorted(it.text for it in utterances.values()) == [it.text for it in whole]
    for theirs in whole:
        [ours] = (it for it in utterances.values() if it.text == theirs.text)
        loaded = talk.recording.load_audio(1, theirs.start, theirs.duration)
        assert_same_samples(read_clip(ours.audio, ours.span), loaded)
