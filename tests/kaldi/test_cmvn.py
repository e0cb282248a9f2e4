import io
import json

import kaldiio
import numpy as np
import pytest

from arkwright.errors import ArkwrightError
from arkwright.features.cmvn import apply, statistics
from arkwright.formats.cmvn import encode_global, load_global, write_table

FORMS = ["json", "text", "binary", "npy"]
SMALL = np.array([[8.0, 12, 4], [20, 40, 0]])


@pytest.fixture(scope="module")
def matrix():
    return np.random.default_rng(0).normal(12, 3, (2500, 7)).astype(np.float32)


def test_sums_are_float64_from_the_first_value():
    loud = np.full((5000, 1), 32767, np.int16)
    assert statistics(loud).tolist() == [[32767 * 5000, 5000], [32767**2 * 5000, 0]]
    offset = np.random.default_rng(0).normal(1000, 0.1, (360_000, 2)).astype(np.float32)
    mean, squares = statistics(offset)[:, :-1] / len(offset)
    np.testing.assert_allclose(squares - mean**2, offset.var(axis=0, dtype=float), rtol=1e-5)


def test_sums_do_not_depend_on_the_memory_layout(matrix):
    assert np.array_equal(statistics(np.asfortranarray(matrix)), statistics(matrix))


@pytest.mark.parametrize("form", ["text", "binary"])
@pytest.mark.parametrize("norm_vars", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_apply_equals_kaldi(kaldi, tmp_path, matrix, form, norm_vars, reverse):
    stats = statistics(matrix)
    (tmp_path / "stats").write_bytes(encode_global(stats, form))
    kaldiio.save_ark(str(tmp_path / "a.ark"), {"a": matrix})
    flags = f"--norm-vars={norm_vars} --reverse={reverse}".lower().split()
    output = kaldi("apply-cmvn", *flags, "stats", "ark:a.ark", "ark:-", cwd=tmp_path)
    [(_, theirs)] = kaldiio.load_ark(io.BytesIO(output))
    ours = apply(matrix, stats, True, norm_vars, reverse)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_variance_is_floored():
    constant = np.full((1000, 3), [-15.942385, 0.1, 7.7], np.float32)
    assert not apply(constant, statistics(constant), norm_vars=True).any()


def test_apply_refuses_unsuitable_statistics(matrix):
    with pytest.raises(ArkwrightError, match="7 dimensions, but the statistics have 2"):
        apply(matrix, SMALL)
    with pytest.raises(ArkwrightError, match="no frames"):
        apply(matrix, statistics(matrix[:0]))


def test_the_forms_that_wenet_reads():
    assert encode_global(SMALL, "text") == b" [\n  8 12 4 \n  20 40 0 ]\n"
    assert (
        encode_global(SMALL, "json")
        == b'{"mean_stat": [8.0, 12.0], "var_stat": [20.0, 40.0], "frame_num": 4}'
    )


def test_the_binary_forms_have_the_bytes_that_kaldi_writes(kaldi, tmp_path):
    feats = np.array([[1, 3], [1, 3], [3, 3], [3, 3]], np.float32)
    kaldiio.save_ark(str(tmp_path / "a.ark"), {"风": feats, "a": feats[:1]})
    kaldi("compute-cmvn-stats", "ark:a.ark", "ark,scp:b.ark,b.scp", cwd=tmp_path)
    file = io.BytesIO()
    offsets = write_table(file, [("风", statistics(feats)), ("a", statistics(feats[:1]))])
    assert file.getvalue() == (tmp_path / "b.ark").read_bytes()
    scp = "".join(f"{key} b.ark:{offset}\n" for key, offset in offsets.items())
    assert scp.encode() == (tmp_path / "b.scp").read_bytes()
    assert encode_global(statistics(feats[:1]), "binary") == file.getvalue()[offsets["a"] :]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_lossless_and_never_read_in_part(tmp_path, matrix, form):
    path, data = tmp_path / "stats", encode_global(statistics(matrix), form)
    path.write_bytes(data)
    assert np.array_equal(load_global(path), statistics(matrix))
    for size in range(0, len(data) - 1, 3):
        path.write_bytes(data[:size])
        with pytest.raises(ArkwrightError, match="stats: "):
            load_global(path)


@pytest.mark.parametrize("form", ["json", "text"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_saved_on_windows(tmp_path, form, encoding):
    (tmp_path / "stats").write_text(encode_global(SMALL, form).decode(), encoding, newline="\r\n")
    assert np.array_equal(load_global(tmp_path / "stats"), SMALL)


def test_reads_kaldi_and_wenet(reference_data):
    text, binary = (load_global(reference_data / f"kaldi/cmvn.global.{x}") for x in ("txt", "bin"))
    np.testing.assert_allclose(text, binary, rtol=1e-6)
    path = reference_data / "real/wenet-global_cmvn"
    assert load_global(path)[0, :-1].tolist() == json.loads(path.read_bytes())["mean_stat"]


def test_npy_layouts_and_pickles(tmp_path):
    path = tmp_path / "stats.npy"
    np.save(path, np.asfortranarray(SMALL, ">f4"))
    assert np.array_equal(load_global(path), SMALL)
    np.save(path, SMALL.astype(object))
    with pytest.raises(ArkwrightError, match="pickles are never loaded"):
        load_global(path)
    with path.open("wb") as file:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (2, 10**14)}
        np.lib.format.write_array_header_1_0(file, claim)
    with pytest.raises(ArkwrightError, match="not a whole npy"):
        load_global(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"mean_stat": [1], "var_stat": [1, 2], "frame_num": 1}', "one length"),
        ('{"mean_stat": [1], "var_stat": [NaN], "frame_num": 1}', "NaN"),
        ('{"mean_stat": [1], "var_stat": [1], "frame_num": 0}', "no frames"),
        ("[\n 1 2\n 3 4\n 5 6 ]", "3 x 2"),
        ("spk [\n 1 2\n 3 0 ]", "without a key, but found 'spk"),
        ('{"mean_stat": [null], "var_stat": [1], "frame_num": 1}', "lists of numbers"),
    ],
)
def test_bad_statistics(tmp_path, content, message):
    (tmp_path / "stats").write_text(content)
    with pytest.raises(ArkwrightError, match=message):
        load_global(tmp_path / "stats")
