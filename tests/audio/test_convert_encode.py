import io
import wave

import numpy as np
import pytest
import soundfile
from audio.recordings import RATE, pitch, tones

from arkwright.audio.convert import convert, to_float, to_int16
from arkwright.audio.decode import decode_bytes
from arkwright.audio.encode import encode
from arkwright.audio.limits import OPUS_SAMPLE_RATES


def test_16_bit_audio_at_the_target_rate_is_untouched():
    samples = tones()
    assert convert(samples, RATE, RATE) is samples


def test_every_16_bit_value_survives_floats():
    values = np.arange(-32768, 32768).astype(np.int16)
    np.testing.assert_array_equal(to_int16(to_float(values)), values)


def test_rounding_is_numpys_at_and_beside_every_half():
    halves = ((np.arange(-33000, 33000) + 0.5) / 32768).astype(np.float32)
    others = np.float32([1e-30, -1e-30, -0.0, 400, -400, 3e38, -np.inf])
    floats = np.concatenate([halves, np.nextafter(halves, 9), np.nextafter(halves, -9), others])
    expected = np.rint(floats.astype(np.float64) * 32768).clip(-32768, 32767)
    np.testing.assert_array_equal(to_int16(floats), expected)


def test_rounding_and_saturation():
    floats = np.array([0.4, 0.6, -0.6, 32767.9, 90000, -90000]) / 32768
    assert to_int16(floats).tolist() == [0, 1, -1, 32767, 32767, -32768]
    with pytest.raises(TypeError, match="int32"):
        to_int16(np.zeros(3, np.int32))


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize("speed", [0.9, 1.0, 1.1])
def test_rate_and_speed_give_the_exact_tone(rate, speed):
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    result = convert(tone, rate, RATE, speed)
    assert (result.dtype, len(result)) == (np.int16, round(RATE / speed))
    expected = 16384 * np.sin(2 * np.pi * 440 * speed * np.arange(len(result)) / RATE)
    np.testing.assert_allclose(result[500:-500], expected[500:-500], atol=1)


def test_resampling_adds_no_dither_and_does_not_wrap():
    assert not convert(np.zeros(4000, np.int16), 44100, RATE).any()
    loud = convert(np.full(4000, 32767, np.int16), 8000, RATE)
    assert loud.min() > 0 and loud.max() == 32767


def test_wav_is_what_the_standard_library_writes_and_shares_the_samples():
    samples, file = tones(), io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(samples.tobytes())
    header, body = encode(samples, RATE, "wav")
    assert header + body == file.getvalue()
    assert (len(header), len(body)) == (44, samples.nbytes)
    assert np.shares_memory(np.frombuffer(body, np.uint8), samples)


@pytest.mark.parametrize("codec", ["wav", "flac", "opus"])
@pytest.mark.parametrize("length", [1, 319, 320, 4097, 16001])
def test_encoding_is_repeatable_and_keeps_the_length(codec, length):
    samples = tones()[::-1][:length]
    data = b"".join(encode(samples, RATE, codec))
    assert data == b"".join(encode(samples, RATE, codec))
    clip = decode_bytes(data)
    assert (clip.codec, clip.sample_rate, len(clip.samples)) == (codec, RATE, length)
    assert len(soundfile.read(io.BytesIO(data))[0]) == length
    if codec != "opus":
        np.testing.assert_array_equal(clip.samples, samples)


@pytest.mark.parametrize("rate", OPUS_SAMPLE_RATES)
def test_opus_at_each_of_its_rates_stays_aligned(rate):
    samples = tones(1.003, rate)
    clip = decode_bytes(b"".join(encode(samples, rate, "opus")))
    assert (clip.sample_rate, len(clip.samples)) == (rate, len(samples))
    assert pitch(clip.samples, rate) == pytest.approx(440, abs=1)
    assert np.corrcoef(clip.samples, samples)[0, 1] > 0.95


def test_what_cannot_be_encoded():
    with pytest.raises(ValueError, match="22050"):
        encode(tones(), 22050, "opus")
    with pytest.raises(ValueError, match="mp3"):
        encode(tones(), RATE, "mp3")
    with pytest.raises(TypeError, match="int16"):
        encode(tones() / 32768, RATE, "wav")
