"""The measurements, on speech to which known noise, silence and band limits were added."""

import numpy as np
import pytest
import soundfile
import soxr
from workflow_support import ROOT

from arkwright.audio.convert import to_int16
from arkwright.audio.quality import measure_quality


@pytest.fixture(scope="module", params=["recorded", "synthetic"])
def clips(request):
    """At half their level, so that added noise does not clip."""
    if request.param == "recorded":
        paths = sorted((request.getfixturevalue("reference_data") / "lj/wavs").glob("*.flac"))
    else:
        paths = sorted((ROOT / "demo/librispeech").rglob("*.flac"))
    assert len(paths) >= 14
    return [(samples / 2, rate) for samples, rate in map(soundfile.read, paths)]


def measured(samples, rate):
    return measure_quality(to_int16(samples.astype(np.float32)), rate)


def white(seed, count):
    return np.random.default_rng(seed).normal(size=count)


@pytest.mark.parametrize("snr", [0, 5, 10, 20])
def test_added_noise_is_estimated(clips, snr):
    errors = []
    for seed, (speech, rate) in enumerate(clips):
        noise = white(seed, len(speech)) * speech.std() * 10 ** (-snr / 20)
        errors.append(measured(speech + noise, rate).snr_db - snr)
    *_, second, worst = np.sort(np.abs(errors))
    assert abs(np.median(errors)) < 1.5 and second < 3 and worst < (6 if snr == 5 else 3)


@pytest.mark.parametrize("hiss", [0, 0.0005])
def test_added_silence_is_found_and_leaves_the_noise_be(clips, hiss):
    for seed, (speech, rate) in enumerate(clips):
        padded = np.pad(speech, (round(0.7 * rate), round(1.3 * rate)))
        was, now = measured(speech, rate), measured(padded + hiss * white(seed, len(padded)), rate)
        assert now.leading_silence - was.leading_silence == pytest.approx(0.7, abs=0.11)
        assert now.trailing_silence - was.trailing_silence == pytest.approx(1.3, abs=0.11)
        assert hiss or now.snr_db == pytest.approx(was.snr_db, abs=4)


@pytest.mark.parametrize("low", [8000, 11025])
def test_upsampled_audio_shows_the_band_that_it_had(clips, low):
    for speech, rate in clips:
        upsampled = soxr.resample(soxr.resample(speech, rate, low), low, 48000)
        assert 0.96 * low / 2 < measured(upsampled, 48000).bandwidth <= low / 2
        assert measured(speech, rate).bandwidth > 0.96 * rate / 2


def test_level_follows_the_gain(clips):
    speech, rate = clips[0]
    level = 10 * np.log10(np.mean(speech**2))
    assert measured(speech, rate).rms_db == pytest.approx(level, abs=0.01)
    assert measured(speech / 10, rate).rms_db == pytest.approx(level - 20, abs=0.02)


def test_digital_silence_has_no_noise_and_no_band():
    assert measure_quality(np.zeros(8000, np.int16), 16000) == (-120, 0.5, 0.5, None, 0)


def test_any_samples_give_finite_values_in_their_ranges():
    random = np.random.default_rng(0)
    for _ in range(300):
        count, rate = int(random.choice([1, 2, 50, 700, 5000])), int(random.choice([4000, 44100]))
        samples = random.integers(-32768, 32768, count) >> random.integers(17)
        samples *= random.random(count) < random.choice([0.002, 0.5, 1])
        found = measure_quality(samples.astype(np.int16), rate)
        assert -120 <= found.rms_db <= 0 and 0 <= found.bandwidth <= rate / 2
        assert 0 <= min(found[1:3]) <= max(found[1:3]) <= count / rate + 0.001
        assert found.snr_db is None or -20 <= found.snr_db <= 100
