"""What every engine promises about input, order and dither."""

import ctypes
import mmap
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tolerance import assert_features_close

from arkwright import features
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.features.dither import gaussian_noise
from arkwright.features.engines import make_engine
from arkwright.features.options import FeatureOptions

every_engine = pytest.mark.parametrize("name", ["native", "torch", "torchaudio"])


def engine_for(name, seed=0, **options):
    return make_engine(FeatureOptions(engine=name, **options), 16000, seed)


@every_engine
@pytest.mark.parametrize("options", [{}, {"dither": 1.0}, {"type": "whisper"}])
def test_any_form_of_the_same_samples_gives_the_same_bytes(voice, name, options):
    engine, samples = engine_for(name, **options), voice(4000)
    expected, floats = engine.compute(samples), samples.astype(np.float32) / 32768
    forms = [
        floats,
        floats.astype(np.float64),
        samples.astype(">i2"),
        np.stack([samples, samples], axis=1)[:, 0],
        np.frombuffer(b"x" + samples.tobytes(), np.int16, offset=1),
    ]
    for form in forms:
        before = form.copy()
        np.testing.assert_array_equal(engine.compute(form), expected, strict=True)
        np.testing.assert_array_equal(form, before)
    assert expected.flags.c_contiguous and expected.flags.writeable


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros((2, 800), np.int16), r"one channel, not an array of shape \(2, 800\)"),
        (np.float32(0), "one channel"),
        (np.zeros(800, np.int32), "not int32"),
        (np.zeros(800, np.uint16), "not uint16"),
        (np.array([0.0, np.nan] * 400), "finite"),
        (np.array([0.0, -np.inf] * 400), "finite"),
        (np.full(800, 12000.0), r"scaled to \[-1, 1\]"),
    ],
)
def test_what_is_not_mono_audio_is_refused_by_key(samples, message):
    with pytest.raises(ArkwrightError, match=f"samples of utt-7 .*{message}"):
        features.fbank(samples, key="utt-7")


def test_the_functions_name_a_mistyped_option():
    with pytest.raises(ConfigError, match="nearest valid one is 'num_ceps'"):
        features.mfcc(np.zeros(800), numceps=20)


@every_engine
@pytest.mark.parametrize(
    "options", [{}, {"snip_edges": False, "subtract_mean": True}, {"type": "whisper"}]
)
def test_a_stream_keeps_order_and_matches_single_calls(voice, name, options):
    engine, native = engine_for(name, **options), engine_for("native", **options)
    counts = [0, 3000, 1, 79, 160, 180, 399, 400, 9000, 0, 560, 1679, 1680, 0]
    items = [(f"key{index}", voice(count, seed=index)) for index, count in enumerate(counts)]
    items.insert(9, ("float", voice(2000) / 32768))
    results = list(engine.stream(iter(items)))
    assert [key for key, _ in results] == [key for key, _ in items]
    for (_, samples), (_, matrix) in zip(items, results, strict=True):
        assert matrix.shape == (engine.options.num_frames(len(samples), 16000), 80)
        np.testing.assert_allclose(matrix, native.compute(samples), rtol=0, atol=5e-3, strict=True)
    assert list(engine.stream([])) == []
    assert [m.shape for _, m in engine.stream([("short", voice(3))])] == [(0, 80)]


@every_engine
def test_dither_depends_on_seed_and_key_alone(voice, name):
    samples, engine = voice(4000), engine_for(name, dither=10.0)
    first = engine.compute(samples, "a")
    assert np.abs(first - engine.compute(samples, "b")).mean() > 0.01
    assert np.abs(first - engine_for(name, 1, dither=10.0).compute(samples, "a")).mean() > 0.01
    np.testing.assert_array_equal(engine.compute(samples, "a"), first)
    assert_features_close(dict(engine.stream([("b", samples), ("a", samples)]))["a"], first)
    assert_features_close(features.fbank(samples, dither=10.0, key="a"), first)


def test_dither_is_as_strong_as_torchaudios():
    import torch
    from torchaudio.compliance import kaldi

    torch.manual_seed(0)
    reference = kaldi.fbank(torch.zeros(1, 320000), dither=0.1, num_mel_bins=80).numpy()
    ours = features.fbank(np.zeros(320000, np.int16), dither=0.1)
    np.testing.assert_allclose(ours.mean(axis=0), reference.mean(axis=0), atol=0.15)
    assert ours.mean() == pytest.approx(reference.mean(), abs=0.02)


def test_noise_is_white_and_normal():
    noise = gaussian_noise(400001, 0, "key").astype(np.float64)
    moments = [noise.mean(), noise.var(), (noise**4).mean() / 3, (noise[1:] * noise[:-1]).mean()]
    assert moments == pytest.approx([0, 1, 1, 0], abs=0.015)


@every_engine
def test_an_engine_pickles(voice, name):
    engine, samples = engine_for(name, 5, dither=1.0), voice(2000)
    copy = pickle.loads(pickle.dumps(engine))
    np.testing.assert_array_equal(copy.compute(samples, "a"), engine.compute(samples, "a"))


def test_threads_can_share_the_native_engine(voice):
    engine, clips = engine_for("native"), [voice(30000, seed=seed) for seed in range(4)] * 20
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(engine.compute, clips))
    for clip, result in zip(clips, results, strict=True):
        np.testing.assert_array_equal(result, engine.compute(clip))


def test_a_frame_has_the_same_bytes_in_any_lane(voice):
    samples = voice(8000)
    whole = features.mfcc(samples, use_energy=True)
    for skipped in range(1, 9):
        later = features.mfcc(samples[160 * skipped :], use_energy=True)
        np.testing.assert_array_equal(later, whole[skipped:])


def fenced(array, at_end=True):
    """A copy at either end of memory that has a forbidden page on both sides."""
    page = mmap.PAGESIZE
    size = (array.nbytes // page + 1) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for start in (0, page + size):
        address = ctypes.c_void_p(memory.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    copy = np.ndarray(array.shape, array.dtype, memory, page + at_end * (size - array.nbytes))
    copy[...] = array
    return copy


def poisoned(shape, dtype):
    """Full of NaN, which shows if the kernel uses what it has not written."""
    return fenced((~np.zeros(shape, dtype).view(np.uint8)).view(dtype))


def compute_fenced(engine, samples, at_end, monkeypatch):
    """The kernel checks no bounds. Here a step outside its input, scratch or output is a crash."""
    signal = fenced(samples, at_end)
    with monkeypatch.context() as patch:
        patch.setattr(np, "empty", poisoned)
        return engine.compute(signal)


def test_random_framings_match_the_torch_engine_and_stay_in_bounds(voice, monkeypatch):
    draw, pool = random.Random(1), voice(5000)
    for _ in range(200):
        options = {
            "frame_length": draw.uniform(2, 40),
            "frame_shift": draw.choice([0.07, draw.uniform(1, 12), draw.uniform(12, 60)]),
            "snip_edges": draw.random() < 0.5,
            "use_energy": draw.random() < 0.5,
            "num_mel_bins": draw.randrange(4, 11),
        }
        samples = pool[: draw.choice([draw.randrange(1, 20), draw.randrange(5000)])]
        if draw.random() < 0.5:
            samples = samples.astype(np.float32) / 32768
        expected = engine_for("torch", **options).compute(samples)
        ours = compute_fenced(
            engine_for("native", **options), samples, draw.random() < 0.5, monkeypatch
        )
        # The spectrum of two or three mirrored samples is mostly rounding.
        if len(samples) < 20:
            assert ours.shape == expected.shape and np.isfinite(ours).all()
        else:
            np.testing.assert_allclose(ours, expected, rtol=0, atol=5e-3, strict=True)


@pytest.mark.parametrize(
    ("name", "package"), [("torch", "torch"), ("torchaudio", "torch"), ("torchaudio", "torchaudio")]
)
@pytest.mark.parametrize("fault", ["ModuleNotFoundError", "OSError"])
def test_a_package_that_does_not_import_is_explained(monkeypatch, tmp_path, name, package, fault):
    (tmp_path / f"{package}.py").write_text(f"raise {fault}('libcudart is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, package, raising=False)
    message = rf"(?s)needs {package}, .*libcudart is missing.*pip install {package}`"
    with pytest.raises(ArkwrightError, match=message):
        engine_for(name)


@every_engine
def test_unit_scale_lowers_the_logarithms(voice, name):
    usual = engine_for(name).compute(voice(4000))
    unit = engine_for(name, sample_scale="unit").compute(voice(4000))
    np.testing.assert_allclose(unit, np.maximum(usual - 20.7944, -15.9424), atol=1e-3)
