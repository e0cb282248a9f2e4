"""The values and distributions of single steps."""

from collections import Counter

import numpy as np
import pytest
import torch

from arkwright.errors import ConfigError
from arkwright.loader.speech import spectral, tasks, waveform
from arkwright.loader.speech.augment.spectral import _resize
from arkwright.loader.speech.distortions import distort
from arkwright.loader.speech.options import (
    DistortionOptions,
    MaskOptions,
    NoiseOptions,
    RecordingOptions,
    SubstitutionOptions,
    TimeWarpOptions,
    TrimOptions,
)


def randoms(count):
    return map(np.random.default_rng, range(count))


def frozen(array):
    array = np.array(array, np.float32)
    array.flags.writeable = False
    return array


def ramp(frames, bins=3):
    return frozen(np.repeat(np.arange(1, frames + 1)[:, None], bins, axis=1))


def distorted(samples, name, seed=0, point_rate=1, **params):
    method = {"name": name, "point_rate": point_rate, "params": params}
    options = DistortionOptions.parse({"methods": [method]})
    return distort(frozen(samples), options, np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("quad_distortion", {}, [0.9591, 0.1585, 0.6310, 0]),
        ("poly_distortion", {"a": 4, "m": 2, "n": 2}, [0.5794, 0.1419, 0.3251, 0]),
        ("gain_db", {"db": 12}, [0.997, 0.0398, 0.3981, 0]),
        ("max_distortion", {"max_db": -20}, [0.1, 0.1, 0.1, 0]),
        ("max_distortion", {"max_db": None}, [0.997, 0.997, 0.997, 0]),
        ("max_distortion", {"max_db": 0}, [0.997, 0.997, 0.997, 0]),
        ("none_distortion", {}, [0.5, 0.01, 0.1, 0]),
    ],
)
def test_distortions_give_the_known_values_in_both_polarities(name, params, expected):
    for sign in (1, -1):
        result = distorted(sign * np.array([0.5, 0.01, 0.1, 0]), name, **params)
        np.testing.assert_allclose(result, sign * np.array(expected), atol=1e-4)


def test_fixed_bands_include_their_edges_and_keep_the_sign():
    db = np.array([-112, -100, -92, -85, -70, -62, -55, -50, -30, -20, -15, 0])
    positive = np.array([0, 1, 0, 1, 0, 1, 0, 1, 1, 0, 1, 1])
    samples = np.float32(np.append(10 ** (db / 20), -(10 ** (db / 20))))
    inside = np.append(positive, db >= -50)
    np.testing.assert_array_equal(
        distorted(samples, "jag_distortion", mask_number=0), samples * inside
    )
    fenced = distorted(samples, "fence_distortion", mask_number=0, max_db=-20)
    np.testing.assert_allclose(fenced, 0.1 * np.sign(samples) * inside, rtol=1e-6)


def test_drawn_bands_fill_the_range_and_differ_by_sign():
    levels = 10 ** (np.linspace(-99.99, -0.01, 2000) / 20)
    for seed in range(10):
        kept = distorted(np.append(levels, -levels), "jag_distortion", seed, mask_number=3) != 0
        for side in kept.reshape(2, -1):
            widths = np.diff([0, *np.flatnonzero(np.diff(side)), len(side)])
            assert side[0] and side[-1] and len(widths) == 5
            assert widths.max() <= 2.02 * widths.min()
        assert (kept[:2000] != kept[2000:]).any()


def test_gain_honours_point_rate():
    result = distorted(np.full(20000, 0.1), "gain_db", point_rate=0.1, db=6)
    assert np.mean(result > 0.15) == pytest.approx(0.1, abs=0.01)


def test_at_most_one_distortion_is_drawn_at_its_rate():
    methods = [
        {"name": "max_distortion", "method_rate": rate, "params": {"max_db": db}}
        for rate, db in ((0.2, -20), (0.6, -40))
    ]
    options = DistortionOptions.parse({"probability": 0.5, "methods": methods})
    drawn = Counter(round(float(distort(frozen([0.5]), options, r)[0]), 3) for r in randoms(2000))
    assert drawn == pytest.approx({0.1: 200, 0.01: 600, 0.5: 1200}, abs=60)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ([{"name": "none"}], "'none' is not one of"),
        ([{"name": "gain_db"}], r"takes params \['db'\]"),
        ([{"name": "quad_distortion"}] * 2, "add up to 2"),
    ],
)
def test_bad_distortions_are_refused(methods, message):
    with pytest.raises(ConfigError, match=message):
        DistortionOptions.parse({"methods": methods})


@pytest.mark.parametrize("noise_length", [70, 5000])
def test_noise_is_mixed_at_a_uniform_ratio(noise_length):
    speech = frozen(np.sin(np.arange(1000)) / 4)
    noises = [frozen(np.random.default_rng(0).normal(0, 0.3, noise_length))]
    options = NoiseOptions(recordings="", min_snr=0, max_snr=10, probability=0.75)
    added = [waveform.add_noise(speech, noises, options, r) - speech for r in randoms(400)]
    ratios = [10 * np.log10((speech @ speech) / (n @ n)) for n in added if n.any()]
    assert len(ratios) == pytest.approx(300, abs=30)
    assert np.percentile(ratios, [0, 50, 100]) == pytest.approx([0, 5, 10], abs=0.7)


def test_reverberation_keeps_timing_length_and_power():
    speech = frozen(np.random.default_rng(0).normal(0, 0.1, 500))
    response = frozen([0, 0.1, -0.8, 0, 0.4, 0.2])
    options = RecordingOptions(recordings="")
    result = waveform.reverberate(speech, [response], options, np.random.default_rng(0))
    expected = np.convolve(speech, response)[2:502]
    expected *= np.linalg.norm(speech) / np.linalg.norm(expected)
    np.testing.assert_allclose(result, expected, atol=1e-6)


def test_waveform_dither_is_at_16_bit_scale():
    result = waveform.dither(frozen(np.zeros(20000)), 2, np.random.default_rng(0))
    assert result.std() * 32768 == pytest.approx(2, rel=0.03)


def test_crops_start_anywhere():
    crops = {tuple(waveform.crop(np.arange(5), 3, random)) for random in randoms(50)}
    assert crops == {(0, 1, 2), (1, 2, 3), (2, 3, 4)}


def test_feature_dither_draws_a_width_for_the_utterance():
    noises = [spectral.dither_features(frozen(np.zeros((50, 20))), 2, r) for r in randoms(300)]
    assert all(noise.max() == pytest.approx(-noise.min(), rel=0.05) for noise in noises)
    widths = [np.ptp(noise) for noise in noises]
    assert np.percentile(widths, [0, 50, 100]) == pytest.approx([0, 1, 2], abs=0.15)


def test_substitution_copies_from_the_untouched_input():
    for seed in range(100):
        replay, expected = np.random.default_rng(seed), np.arange(1, 31)
        for _ in range(5):
            start = replay.integers(30)
            stop, distance = min(30, start + replay.integers(1, 21)), replay.integers(start + 1)
            expected[start:stop] = np.arange(start, stop) + 1 - distance
        options, random = SubstitutionOptions(count=5), np.random.default_rng(seed)
        assert spectral.substitute(ramp(30), options, random)[:, 0].tolist() == expected.tolist()


@pytest.mark.parametrize(("before", "after"), [(80, 1), (80, 33), (100, 100), (90, 170)])
def test_resizing_is_bicubic_as_in_pillow(before, after):
    feats = frozen(np.random.default_rng(0).normal(size=(before, 8)))
    # With antialiasing, torch follows Pillow.
    expected = torch.nn.functional.interpolate(
        torch.tensor(feats)[None, None], (after, 8), mode="bicubic", antialias=True
    )
    np.testing.assert_allclose(_resize(feats, after), expected[0, 0], atol=1e-4)


def test_time_warp_keeps_the_length_and_moves_by_at_most_its_reach():
    options, moves = TimeWarpOptions(max_frames=10), []
    for random in randoms(200):
        np.testing.assert_array_equal(spectral.warp_time(ramp(20), options, random), ramp(20))
        shift = (spectral.warp_time(ramp(60), options, random) - ramp(60))[:, 0]
        moves.append(shift[np.abs(shift).argmax()])
    assert [min(moves), np.mean(moves), max(moves)] == pytest.approx([-10, 0, 10], abs=1)


@pytest.mark.parametrize("axis", [0, 1])
def test_masks_have_every_start_and_width_and_are_cut_at_the_edge(axis):
    options = MaskOptions(time_masks=1 - axis, max_frames=3, frequency_masks=axis, max_bins=3)
    spans = set()
    for random in randoms(300):
        result = spectral.mask(ramp(6, 6), options, random)
        masked = np.flatnonzero((result == 0).all(axis=1 - axis))
        assert np.count_nonzero(result != ramp(6, 6)) == 6 * len(masked)
        spans.add(tuple(masked))
    assert spans == {tuple(range(s, min(6, s + w))) for s in range(6) for w in (1, 2, 3)}


def test_tail_trim_takes_under_half():
    options = TrimOptions(max_frames=6)
    for frames, lengths in ((10, {6, 7, 8, 9, 10}), (20, {14, 15, 16, 17, 18, 19})):
        trimmed = [spectral.trim_tail(ramp(frames), options, random) for random in randoms(100)]
        assert {len(each) for each in trimmed} == lengths
        assert all(each[-1, 0] == len(each) for each in trimmed)


@pytest.mark.parametrize(
    ("text", "task", "expected"),
    [
        ("你 好  Big World <HAPPY> ok", "<TRANSCRIBE>", "你好big world<happy>ok"),
        ("读 诗歌 <诗歌>", "<TRANSCRIBE> <STYLE>", "读诗歌<诗歌散文>"),
        ("<诗歌散文><小说>", "<STYLE>", "<诗歌散文><有声书>"),
        ("<小说>", "<TRANSCRIBE>", "<小说>"),
    ],
)
def test_osum_clean_up(text, task, expected):
    assert tasks.clean_up(text, task) == expected
