import io
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from workflow_support import Project, noise, read_jsonl, read_table, write_jsonl, write_wav

from arkwright.cli.main import main
from arkwright.formats.ark import read_archive
from arkwright.formats.egs import read_example
from arkwright.loader import EgsDataset

PLAIN = {
    "splits": ["train"],
    "min_frames": 20,
    "max_frames": 40,
    "sliding_mean_frames": None,
    "compress": False,
    "min_archives": 2,
    "diagnostic_archives": 1,
}


def entries(folder, text="hello"):
    """Three speakers with a silence inside each utterance, and `brief`, who says too little."""
    lengths = {f"{who}-{n}": 0.6 + n / 10 for who in ("ann", "cy", "dee") for n in range(4)}
    lines = []
    for number, (key, seconds) in enumerate((lengths | {"brief-0": 0.15}).items()):
        samples = noise(number, seconds)
        samples[3000:6000] //= 1000
        if not (folder / f"{key}.wav").exists():
            write_wav(folder / f"{key}.wav", samples)
        lines.append({"key": key, "wav": f"{key}.wav", "txt": text, "speaker": key[:-2]})
    return lines


def examples(data):
    return dict(read_archive(io.BytesIO(data), "egs", read_example))


def kaldi_examples(kaldi, folder, keys, feats):
    """What Kaldi cuts for the same keys, as an archive in the same order."""
    ranges = ["{} 0 1 {} {} {}\n".format(*key.rsplit("-", 3)) for key in keys]
    (folder / "ranges").write_text("".join(ranges))
    # The program fails if most of its utterances have no range.
    kaldi("subset-feats", "--include=ranges", feats, "ark:used.ark", cwd=folder)
    options = ("--compress=false", "--num-pdfs=4", "ranges", "ark:used.ark", "ark,scp:k.ark,k.scp")
    kaldi("nnet3-xvector-get-egs", *options, cwd=folder)
    places = read_table(folder / "k.scp")
    scp = "".join(f"{key} {places[key]}\n" for key in keys).encode()
    return kaldi("nnet3-copy-egs", "scp:-", "ark:-", input=scp, cwd=folder)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    config = {
        "splits": {"train": {"sources": [{"format": "jsonl", "path": "train.jsonl"}]}},
        "shards": {"enabled": False},
        "features": {"type": "mfcc", "use_energy": True},
        "egs": PLAIN,
    }
    project = Project(tmp_path_factory.mktemp("egs") / "a b", config)
    write_jsonl(project.folder / "train.jsonl", entries(project.folder))
    output = project.run("egs").output
    return project, output, shutil.copytree(project.folder, project.folder.with_name("copy"), True)


@pytest.fixture
def project(built):
    """The built project, put back as it was afterwards."""
    project, _, copy = built
    yield project
    shutil.rmtree(project.folder)
    shutil.copytree(copy, project.folder, symlinks=True)


def test_plain_archives_equal_kaldi(kaldi, project):
    folder = project.results / "train/egs"
    names = ["egs.1", "egs.2", "train_diagnostic_egs.1", "valid_egs.1"]
    assert sorted(path.stem for path in folder.glob("*.ark")) == names
    for name in names:
        ours = (folder / f"{name}.ark").read_bytes()
        assert kaldi("nnet3-copy-egs", f"scp:{folder}/{name}.scp", "ark:-") == ours
        keys = read_table(folder / f"{name}.scp")
        assert kaldi_examples(kaldi, project.folder, keys, "scp:results/train/feats.scp") == ours


def test_lists_labels_and_reports(built, project):
    folder = project.results / "train/egs"
    speakers = list(read_table(project.results / "train/spk2utt"))
    [heldout] = (folder / "valid_uttlist").read_text().split()
    dataset, counts = EgsDataset(folder / "egs.list"), [0] * 4
    for _ in range(dataset.num_subsets):
        for key, (features, [label]) in zip(dataset.keys, dataset, strict=True):
            assert key.startswith(speakers[label]) and not key.startswith(heldout)
            assert features.shape[0] == 13
            counts[label] += 1
        dataset.advance()
    assert list(map(int, (folder / "pdf2num").read_text().split())) == counts
    assert counts.pop(speakers.index("brief")) == 0 and max(counts) - min(counts) <= 1
    assert {key.rsplit("-", 3)[0] for key in read_table(folder / "valid_diagnostic.scp")} == {
        heldout
    }
    frames = read_table(project.results / "train/utt2num_frames")
    assert {path.name: int(path.read_text()) for path in (folder / "info").iterdir()} == {
        "feat_dim": 13,
        "num_frames": sum(int(n) for key, n in frames.items() if key not in (heldout, "brief-0")),
        "num_archives": 2,
        "num_diagnostic_archives": 1,
        "left_context": 0,
        "right_context": 20,
        "frames_per_eg": 1,
    }
    assert [skip["key"] for skip in read_jsonl(folder / "skipped.jsonl")] == ["brief-0", "brief"]
    assert "1 of 4 speakers give no examples" in built[1]


def test_voice_detection_and_sliding_mean_follow_the_recipe(kaldi, project):
    changes = {"vad": {}, "sliding_mean_frames": 30, "compress": True, "min_archives": 1}
    project.configure(egs=PLAIN | changes)
    assert "extract" not in project.run("egs").jobs
    folder, feats = project.results / "train/egs", "scp:results/train/feats.scp"
    assert not list(folder.glob("egs.2.*"))
    vad = (
        "--vad-energy-threshold=5.5",
        "--vad-frames-context=2",
        "--vad-proportion-threshold=0.12",
    )
    for command in (
        ("compute-vad", *vad, feats, "ark:vad.ark"),
        ("apply-cmvn-sliding", "--center=true", "--cmn-window=30", feats, "ark:centred.ark"),
        ("select-voiced-frames", "ark:centred.ark", "ark:vad.ark", "ark:voiced.ark"),
    ):
        kaldi(*command, cwd=project.folder)
    sizes = [(project.folder / name).stat().st_size for name in ("voiced.ark", "centred.ark")]
    assert sizes[0] < 0.9 * sizes[1]
    data = (folder / "egs.1.ark").read_bytes()
    assert b"CM " in data and kaldi("nnet3-copy-egs", "ark:-", "ark:-", input=data) == data
    ours = examples(data)
    for key, theirs in examples(
        kaldi_examples(kaldi, project.folder, ours, "ark:voiced.ark")
    ).items():
        error = np.abs(ours[key].features - theirs.features)
        assert (error <= np.ptp(theirs.features, axis=0) / 100).all()


def test_only_what_changed_is_redone(project):
    first = project.results / "train/egs/egs.1.ark"
    content = first.read_bytes()
    first.resolve().unlink()
    write_jsonl(project.folder / "train.jsonl", entries(project.folder, "goodbye"))
    assert project.run("egs").jobs["write_egs"] == 1
    assert first.read_bytes() == content

    write_jsonl(project.folder / "train.jsonl", entries(project.folder)[4:])
    project.run("egs")
    assert not any(key.startswith("ann") for key in examples(first.read_bytes()))
    assert not project.run("egs").jobs


def test_an_archive_that_is_no_longer_planned_is_refused_and_forgotten(project):
    last = Path((project.results / "train/egs/egs.list").read_text().splitlines()[-1])
    egs = yaml.safe_load((project.folder / "config.yaml").read_bytes())["egs"]
    project.configure(egs=egs | {"min_archives": 1, "repeats": 1, "frames_per_archive": 10**6})
    assert f"make no {last.stem}" in project.fail(f"results/train/egs/{last.name}")
    project.run("egs")
    assert main(["verify", str(project.results)]) == 0


def test_what_cannot_work_is_refused(project):
    project.configure(egs=PLAIN | {"min_frames": 200, "max_frames": 400})
    assert "min_frames is 200, but its longest utterance has 88 frames" in project.fail("egs")
    project.configure(egs=PLAIN | {"vad": {}}, features={})
    assert "features.use_energy" in project.fail("egs")
