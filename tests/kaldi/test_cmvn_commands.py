import argparse
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

import h5py
import kaldiio
import numpy as np
import pytest
import soundfile
import yaml

from arkwright.cli import apply_cmvn, compute_cmvn_stats
from arkwright.errors import ArkwrightError
from arkwright.formats.cmvn import encode_global, load_global


def call(command, line):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(shlex.split(line)))


def compute(line):
    call(compute_cmvn_stats, line)


def apply(line):
    call(apply_cmvn, line)


def sums(*matrices):
    joined = np.concatenate(matrices).astype(float)
    return np.array([[*joined.sum(0), len(joined)], [*(joined**2).sum(0), 0]])


def assert_same(ours, theirs, **tolerance):
    ours, theirs = dict(ours), dict(theirs)
    assert list(ours) == list(theirs)
    for key, matrix in ours.items():
        np.testing.assert_allclose(matrix, theirs[key], **tolerance)


def configure(*steps):
    Path("conf.yaml").write_text(yaml.safe_dump({"process": list(steps)}))
    return "--preprocess-conf conf.yaml"


@pytest.fixture(autouse=True)
def feats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    matrices = {
        key: rng.normal(rows, 3, (rows, 4)).astype(np.float32)
        for key, rows in [("ann-1", 30), ("ann-2", 9), ("bob-1", 20)]
    }
    kaldiio.save_ark("feats.ark", matrices, scp="feats.scp")
    with h5py.File("feats.h5", "w") as file:
        file.update(matrices)
    Path("h5.scp").write_text("".join(f"{key} feats.h5:{key}\n" for key in matrices))
    Path("spk2utt").write_text("ann ann-1 ann-2\nbob bob-1\n")
    Path("utt2spk").write_text("ann-1 ann\nann-2 ann\nbob-1 bob\n")
    return matrices


@pytest.fixture
def sounds():
    rng = np.random.default_rng(1)
    waves = {key: rng.integers(-30000, 30000, 4000, np.int16) for key in ("a", "b")}
    with h5py.File("sound.h5", "w") as file:
        for key, wave in waves.items():
            soundfile.write(f"{key}.wav", wave, 16000)
            soundfile.write(f"{key}.flac", wave, 16000)
            file[key] = np.void(Path(f"{key}.flac").read_bytes())
    Path("wav.scp").write_text("a a.wav\nb b.wav\n")
    Path("flac.scp").write_text("a a.flac\nb b.flac\n")
    Path("pipe.scp").write_text("a cat a.wav |\nb cat b.wav |\n")
    kaldiio.save_ark("wav.ark", {key: (16000, w) for key, w in waves.items()}, scp="ark.scp")
    return waves


@pytest.mark.parametrize(
    "source",
    [
        "ark:feats.ark",
        "scp,s,cs:feats.scp",
        "--in-filetype hdf5 ark:feats.h5",
        "--in-filetype hdf5 scp:h5.scp",
    ],
)
def test_global(feats, source):
    compute(f"{source} 12:30.mat")
    stats = kaldiio.load_mat(Path("12:30.mat").rename("global.mat").name)
    np.testing.assert_allclose(stats, sums(*feats.values()), rtol=1e-14)


@pytest.mark.parametrize("speakers", [[], ["--spk2utt=ark:spk2utt"]])
def test_tables_equal_kaldi(kaldi, speakers):
    compute(f"{shlex.join(speakers)} scp:feats.scp ark,scp:ours.ark,ours.scp")
    theirs = kaldi("compute-cmvn-stats", *speakers, "scp:feats.scp", "ark:-")
    assert_same(kaldiio.load_scp("ours.scp"), kaldiio.load_ark(io.BytesIO(theirs)), rtol=1e-6)


def test_file_types_follow_the_mode(feats, caplog):
    compute("--out-filetype hdf5 --spk2utt spk2utt ark:feats.ark global")
    np.testing.assert_allclose(np.load("global"), sums(*feats.values()))
    compute("--out-filetype npy --spk2utt spk2utt ark:feats.ark ark,scp:s.h5,s.scp")
    with h5py.File("s.h5") as file:
        assert_same(
            file, {"ann": sums(feats["ann-1"], feats["ann-2"]), "bob": sums(feats["bob-1"])}
        )
    assert Path("s.scp").read_text() == "ann s.h5:ann\nbob s.h5:bob\n"
    assert all(words in caplog.text for words in ("not used", "writing npy", "writing hdf5"))


@pytest.mark.parametrize(
    "source",
    [
        "sound scp:flac.scp",
        "sound scp:ark.scp",
        "sound scp:pipe.scp",
        "sound.hdf5 ark:sound.h5",
        "mat scp:wav.scp",
        "mat scp:pipe.scp",
        "mat ark:wav.ark",
    ],
)
def test_sound_is_summed_without_overflow(sounds, source):
    compute(f"--allow-pipes --in-filetype {source} out")
    assert np.array_equal(load_global("out"), sums(*(wave[:, None] for wave in sounds.values())))


def test_channels_are_columns(sounds):
    stereo = np.stack(list(sounds.values()), 1)
    soundfile.write("stereo.wav", stereo, 16000)
    Path("stereo.scp").write_text("s stereo.wav\n")
    compute("--in-filetype sound scp:stereo.scp out")
    assert np.array_equal(load_global("out"), sums(stereo))
    with pytest.raises(ArkwrightError, match="key s: fbank needs mono"):
        compute(f"{configure({'type': 'fbank_kaldi'})} scp:stereo.scp out")


@pytest.mark.parametrize("source", ["scp:wav.scp", "ark:vectors.ark"])
def test_fbank_kaldi_without_dither_or_masks(kaldi, sounds, source):
    kaldiio.save_ark("vectors.ark", {key: wave.astype("f4") for key, wave in sounds.items()})
    steps = [
        {"type": "fbank_kaldi", "n_mels": 40, "n_shift": 128, "win_length": 512, "dither": 900}
    ]
    steps += [{"type": "time_warp"}, {"type": "freq_mask", "F": 9}, {"type": "time_mask", "T": 9}]
    steps += [{"type": "identity"}]
    compute(f"{configure(*steps)} {source} ark:ours.ark")
    options = ("--dither=0", "--num-mel-bins=40", "--frame-shift=8", "--frame-length=32")
    fbank = kaldi("compute-fbank-feats", *options, "scp:wav.scp", "ark:-")
    theirs = {key: sums(matrix) for key, matrix in kaldiio.load_ark(io.BytesIO(fbank))}
    assert_same(kaldiio.load_ark("ours.ark"), theirs, rtol=1e-5)


@pytest.mark.parametrize(("window", "length"), [("hann", 512), ("hamming", 400)])
def test_fbank_equals_an_independent_stft(sounds, window, length):
    from transformers import audio_utils

    step = {"type": "fbank", "fs": 16000, "n_mels": 20, "n_fft": 512, "n_shift": 160, "fmin": 80}
    conf = configure(step | {"window": window, "win_length": length})
    compute(f"{conf} scp:wav.scp ark:ours.ark")
    filters = audio_utils.mel_filter_bank(257, 20, 80, 8000, 16000, "slaney", "slaney")
    shape = audio_utils.window_function(length, window, frame_length=512)
    theirs = {
        key: sums(
            audio_utils.spectrogram(w, shape, 512, 160, mel_filters=filters, log_mel="log10").T
        )
        for key, w in sounds.items()
    }
    assert_same(kaldiio.load_ark("ours.ark"), theirs, rtol=1e-5)


@pytest.mark.parametrize(
    "step",
    [
        {"type": "cmvn_json", "cmvn_path": "json"},
        {"type": "cmvn", "stats": "npy", "filetype": "npy", "norm_vars": True},
        {
            "type": "cmvn",
            "stats": "s.ark",
            "filetype": "ark",
            "utt2spk": "utt2spk",
            "norm_vars": True,
        },
        {"type": "cmvn", "stats": "u.h5", "filetype": "hdf5", "norm_vars": True},
        {"type": "utterance_cmvn", "norm_vars": True},
    ],
)
def test_normalising_steps(feats, step):
    for form in ("json", "npy"):
        Path(form).write_bytes(encode_global(sums(*feats.values()), form))
    compute("--spk2utt spk2utt ark:feats.ark ark:s.ark")
    compute("--out-filetype hdf5 ark:feats.ark ark:u.h5")
    compute(f"{configure(step, {'type': 'delta', 'order': 1})} ark:feats.ark out")
    stats = load_global("out")
    assert stats.shape == (2, 9)
    np.testing.assert_allclose(stats[:, :4] / stats[0, -1], [[0] * 4, [1] * 4], atol=1e-5)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"type": "wpe"}, "step 1 has the unsupported type 'wpe'"),
        ({"type": "os:system"}, "unsupported type 'os:system'"),
        ({"order": 1}, "has no type"),
        ({"type": "delta", "ordr": 1}, "ordr: unknown key.*'order'"),
        ({"type": "time_mask", "F": 1}, "F: unknown key"),
        ({"type": "fbank", "fs": 16000}, "n_mels"),
        ({"type": "fbank_kaldi", "fs": 8000, "n_mels": 23}, "key a: the audio is at 16000 Hz"),
        ({"type": "fbank_kaldi", "win_length": 4096}, "key a: 4000 samples do not fill"),
        ({"type": "cmvn_json", "cmvn_path": "none"}, "step 1.*none: cannot open"),
    ],
)
def test_bad_steps(sounds, step, message):
    with pytest.raises(ArkwrightError, match=message):
        compute(f"{configure(step)} scp:wav.scp out")


@pytest.mark.parametrize("output", ["out", "ark,scp:out,out.scp", "ark:out --out-filetype hdf5"])
@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"x [ ]", "key x: it is empty"),
        (b"x [\n 1 2 ]", "key x: it has 2 dimensions, but ann-1 has 4"),
        (b"x [\n 1 2 3 4\n 1 nan 3 4 ]", "key x: frame 1 is NaN"),
        (b"x [\n 1 2 3 1e200 ]", "key x: its values are too large"),
        (b"x [ 1 2 3 4 ]", "key x: expected frames x dimensions"),
        (b"x \0BFM \4\1\0", "key x: truncated"),
        (b"ann-2 [\n 1 2 3 4 ]", "ann-2 comes twice"),
    ],
)
def test_bad_record_is_named_and_the_old_output_kept(output, last, message):
    Path("bad.ark").write_bytes(Path("feats.ark").read_bytes() + last)
    Path("out").write_text("old")
    before = sorted(os.listdir())
    with pytest.raises(ArkwrightError, match=message):
        compute(f"ark:bad.ark {output}")
    assert sorted(os.listdir()) == before and Path("out").read_text() == "old"


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("", "ark:given out", "ark:given is empty"),
        ("\n", "scp:given ark:out", "scp:given is empty"),
        ("", "ark:none out", "none: cannot open"),
        ("", "feats.ark out", "not a specifier"),
        ("", "ark,x:feats.ark out", "unknown flag 'x'"),
        ("", "ark:feats.ark scp:out", "expected ark:FILE"),
        ("", "ark:feats.ark ark,scp:-,out", "an ark that is a file"),
        ("", "ark:feats.ark ark,scp:out,./out", "two outputs"),
        ("", "ark:feats.ark .", "folder"),
        ("", "scp:feats.scp ./feats.ark", "both an input and an output"),
        ("", "--spk2utt spk2utt ark:feats.ark ark:spk2utt", "both an input and an output"),
        ("", "ark:feats.h5 out", "is an HDF5 file"),
        ("", "--in-filetype hdf5 ark:feats.ark out", "not readable as HDF5"),
        ("", "--in-filetype sound.hdf5 ark:feats.h5 out", "ann-1: .*no encoded audio"),
        ("a feats.h5:b", "--in-filetype hdf5 scp:given out", "given:1, key a: .*no such dataset"),
        ("a none.wav", "--in-filetype sound scp:given out", "given:1, key a: .*none.wav"),
        ("a/b feats.ark:6", "scp:given ark:out --out-filetype hdf5", "a/b cannot name"),
        ("a", "scp:given out", "given:1, key a: nothing follows"),
        ("ann ann-1 ann-2", "--spk2utt given ark:feats.ark ark:out", "bob-1 is missing from given"),
        ("a x\nb x", "--spk2utt given ark:feats.ark ark:out", "given:2: .*x is given to both"),
        ("a touch out |", "scp:given stats", "key a: .*--allow-pipes"),
        ("a touch out |", "scp,p:given stats", "--allow-pipes"),
        ("a touch out |", "--in-filetype sound scp:given stats", "--allow-pipes"),
        ("", "'ark:touch out |' stats", "--allow-pipes"),
        ("", "'scp:touch out |' stats", "--allow-pipes"),
        ("", "ark:feats.ark 'ark:| touch out'", "--allow-pipes"),
        ("", "--allow-pipes 'ark:cat feats.ark; exit 3 |' out", "failed with status 3"),
        ("", "--allow-pipes 'ark:head -c 99 feats.ark; exit 3 |' out", "failed with status 3"),
        ("", "--allow-pipes ark:feats.ark 'ark:| cat >/dev/null; exit 3'", "failed with status 3"),
    ],
)
def test_bad_input(content, line, message):
    Path("given").write_text(content)
    with pytest.raises(ArkwrightError, match=message):
        compute(line)
    assert not Path("out").exists()


def test_bad_yaml_gives_its_line():
    Path("conf.yaml").write_text("process:\n\n\n\t- type: delta\n")
    with pytest.raises(ArkwrightError, match=r"conf.yaml:4: not valid YAML"):
        compute("--preprocess-conf conf.yaml ark:feats.ark out")


def test_hdf5_header_larger_than_its_file():
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("a", (2**40, 4), "f4", chunks=(8, 4))[0] = 1
    with pytest.raises(ArkwrightError, match="more than the file holds"):
        compute("--in-filetype hdf5 ark:huge.h5 out")


def test_commands_run_with_consent(feats):
    compute("--allow-pipes 'scp:tail -n 1 feats.scp |' 'ark,t:| cat > out'")
    assert_same(kaldiio.load_ark("out"), {"bob-1": sums(feats["bob-1"])}, rtol=1e-6)


def test_what_is_skipped_is_reported(feats, caplog):
    Path("some.scp").write_text("ann-1 feats.ark:6[0:4]\nann-2 none.ark:6\n")
    compute("--spk2utt spk2utt scp,p:some.scp ark:out")
    assert_same(kaldiio.load_ark("out"), {"ann": sums(feats["ann-1"][:5])})
    assert "Skipped some.scp:2, key ann-2" in caplog.text and "lacks 2 of the" in caplog.text


def test_named_pipes_and_links_are_written_through():
    os.mkfifo("fifo")
    os.symlink("target", "link")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    compute("ark:feats.ark fifo")
    compute("ark:feats.ark link")
    assert os.read(reader, 999) == Path("target").read_bytes()
    os.close(reader)
    assert Path("fifo").is_fifo() and Path("link").is_symlink()


@pytest.mark.parametrize(
    ("making", "using"),
    [
        ("stats", "stats"),
        ("--out-filetype npy stats", "stats"),
        ("ark,t:stats", "ark:stats"),
        ("--spk2utt spk2utt ark,scp:stats,s.scp", "--utt2spk utt2spk scp:s.scp"),
        (
            "--spk2utt spk2utt --out-filetype hdf5 ark:stats",
            "--spk2utt spk2utt --stats-filetype hdf5 ark:stats",
        ),
    ],
)
def test_apply_equals_kaldi_and_reverses(kaldi, feats, making, using):
    compute(f"ark:feats.ark {making}")
    apply(f"--norm-vars true {using} ark:feats.ark ark,scp:ours.ark,ours.scp")
    theirs = "ark:k" if "ark" in making else "k"
    by_speaker = "spk2utt" in making
    kaldi("compute-cmvn-stats", *["--spk2utt=ark:spk2utt"] * by_speaker, "ark:feats.ark", theirs)
    options = ["--norm-vars=true", *["--utt2spk=ark:utt2spk"] * by_speaker]
    kaldi("apply-cmvn", *options, theirs, "ark:feats.ark", "ark:theirs.ark")
    assert_same(kaldiio.load_scp("ours.scp"), kaldiio.load_ark("theirs.ark"), atol=1e-4)
    apply(f"--reverse=true --norm-vars=1 {using} scp:ours.scp ark:back.h5 --out-filetype hdf5")
    with h5py.File("back.h5") as file:
        assert_same(file, feats, atol=1e-5)


def test_apply_compresses_and_counts(kaldi):
    compute("ark:feats.ark stats")
    apply("--norm-means false stats ark:feats.ark ark:out --write-num-frames ark,t:n --compress")
    options = ("--compress=true", "--compression-method=2")
    assert Path("out").read_bytes() == kaldi("copy-feats", *options, "ark:feats.ark", "ark:-")
    assert Path("n").read_text() == "ann-1 30\nann-2 9\nbob-1 20\n"


def test_apply_names_what_does_not_fit():
    compute("--spk2utt spk2utt ark:feats.ark ark:stats")
    with pytest.raises(ArkwrightError, match=r"no statistics for ann-1.*need utt2spk"):
        apply("ark:stats ark:feats.ark ark:out")
    Path("small").write_text("[\n 1 2\n 3 0 ]")
    with pytest.raises(ArkwrightError, match="key ann-1: the features have 4 dimensions"):
        apply("small ark:feats.ark ark:out")
    assert not Path("out").exists()


def test_the_command_line_with_standard_streams(feats):
    def arkwright(line, data):
        command = [Path(sys.executable).with_name("arkwright"), *line.split()]
        return subprocess.run(command, input=data, capture_output=True)

    data = Path("feats.ark").read_bytes()
    computed = arkwright("compute-cmvn-stats -V 1 ark:- ark:-", data)
    assert b"3 utterances" in computed.stderr
    applied = arkwright("apply-cmvn ark:- ark:feats.ark ark:-", computed.stdout)
    centred = {key: matrix - matrix.mean(0) for key, matrix in feats.items()}
    assert_same(kaldiio.load_ark(io.BytesIO(applied.stdout)), centred, atol=1e-5)
    assert applied.stderr == b""
    failed = arkwright("compute-cmvn-stats ark:- out", data[:-1])
    assert failed.returncode and b"bob-1: truncated" in failed.stderr
    assert b"Traceback" not in failed.stderr
