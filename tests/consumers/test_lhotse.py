"""The real Lhotse reads the cuts, and agrees with the preset for icefall."""

import kaldiio
import numpy as np
import pytest
import sentencepiece
import yaml
from toolkit_support import awkward_project, snippet
from workflow_support import read_manifest, read_table

import arkwright

pytestmark = [pytest.mark.consumers, pytest.mark.filterwarnings("ignore:You requested a subset")]

FIELDS = {"gender": "f", "lang": "en", "emotion": "calm", "room": {"width": 3, "shape": "L"}}


def load(project, name="train_cuts"):
    import lhotse

    cuts = lhotse.load_manifest(project.results / f"export/lhotse/{name}.jsonl.gz")
    lhotse.validate(cuts, read_data=True)
    return cuts


def assert_same_audio(project, cuts):
    train = arkwright.open_results(project.results)["train"]
    assert sorted(cuts.ids) == sorted(read_manifest(project.results / "train"))
    for cut in cuts:
        np.testing.assert_array_equal(cut.recording.load_audio()[0] * 32768, train.audio(cut.id))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    sections = yaml.safe_load(snippet("Lhotse", "yaml"))
    project = awkward_project(tmp_path_factory.mktemp("lhotse"), FIELDS, **sections)
    project.run("export")
    return project


def test_cuts_hold_our_audio_features_and_labels(project):
    cuts, rows = load(project), read_manifest(project.results / "train")
    assert_same_audio(project, cuts)
    places = read_table(project.results / "train/feats.scp")
    for cut in cuts:
        np.testing.assert_allclose(cut.load_features(), kaldiio.load_mat(places[cut.id]), atol=1e-4)
        (labels,), row = cut.supervisions, rows[cut.id]
        assert (labels.text, labels.speaker) == (row["text"], row["speaker"])
        assert (labels.gender, labels.language) == ("f", "en")
        assert labels.custom == {"emotion": "calm", "room": '{"width":3,"shape":"L"}'}
        assert 0 <= cut.recording.duration - cut.duration < 0.025


def test_only_training_cuts_are_shuffled(project):
    assert list(load(project).ids) != list(read_manifest(project.results / "train"))
    assert list(load(project, "dev_cuts").ids) == list(read_manifest(project.results / "dev"))


def test_the_manual_batches_audio_and_features(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    names = {}
    exec(snippet("Lhotse", "python"), names)
    rows = read_manifest(project.results / "train").values()
    frames = max(row["num_frames"] for row in rows)
    assert names["features"].shape == (len(rows), frames, 80)
    assert names["audio"].shape == (len(rows), frames * 160)


@pytest.mark.parametrize(
    "sections",
    [
        {
            "shards": {"codec": "flac"},
            "audio": {"sample_rate": 22050},
            "features": {"compress": True},
        },
        {"shards": {"enabled": False}, "features": {"type": "whisper"}},
    ],
    ids=["compressed, at an odd rate", "no shards"],
)
def test_other_stores(tmp_path, sections):
    project = awkward_project(tmp_path, export={"lhotse": {}}, **sections)
    project.run("export")
    assert_same_audio(project, load(project))


def test_the_preset_for_icefall(tmp_path):
    from lhotse import Fbank
    from lhotse.dataset import CutMix, K2SpeechRecognitionDataset

    preset = yaml.safe_load(snippet("icefall", "yaml"))
    preset["vocab"]["size"] = 25
    project = awkward_project(tmp_path, **preset)
    project.run("export", "tokens")
    cuts = load(project, "librispeech_cuts_train")
    model = sentencepiece.SentencePieceProcessor(str(project.results / "vocab/sentencepiece.model"))
    pieces = model.id_to_piece(list(range(len(model))))
    assert pieces[:3] == ["<blk>", "<sos/eos>", "<unk>"]
    assert read_table(project.results / "vocab/units.txt") == {
        piece: str(at) for at, piece in enumerate(pieces)
    }
    ids = read_table(project.results / "train/token_ids")
    for cut in cuts:
        assert cut.duration == cut.recording.duration
        np.testing.assert_allclose(cut.load_features(), cut.compute_features(Fbank()), atol=5e-3)
        assert ids[cut.id].split() == list(map(str, model.encode(cut.supervisions[0].text)))

    # As icefall mixes in noise: on the stored features.
    mix = CutMix(load(project, "librispeech_cuts_dev"), p=1, snr=(10, 20), preserve_id=True)
    plain = K2SpeechRecognitionDataset()[cuts]["inputs"]
    mixed = K2SpeechRecognitionDataset(cut_transforms=[mix])[cuts]["inputs"]
    assert 0 < (mixed - plain)[:, :80].mean() < 1
