import io
import random
import struct

import numpy as np
import pytest
import soundfile
from audio.recordings import RATE, by_ffmpeg, by_soundfile, pitch, shorten, sphere, tones

from arkwright.audio.convert import to_float
from arkwright.audio.decode import AudioError, decode_bytes, read_clip
from arkwright.audio.decoders import flac
from arkwright.audio.source import AudioSource
from arkwright.reasons import Reason

ID3V2 = b"ID3\x03\0\0\0\0\x01\x00" + b"\xff\xfb" * 64
ID3V1 = b"TAG" + b"x" * 125
APE = b"item" + b"APETAGEX" + struct.pack("<4I8x", 2000, 36, 1, 0)


def refusal(data):
    with pytest.raises(AudioError) as caught:
        decode_bytes(data)
    return caught.value


def patched(data, position, replacement):
    return data[:position] + replacement + data[position + len(replacement) :]


@pytest.mark.parametrize(
    ("format", "subtype", "endian"),
    [
        *(("WAV", s, "FILE") for s in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAV", s, "FILE") for s in ("ULAW", "ALAW")),
        *((f, s, "FILE") for f in ("WAVEX", "RF64") for s in ("PCM_16", "PCM_24", "FLOAT")),
        *((f, s, "BIG") for f in ("WAV", "NIST") for s in ("PCM_16", "PCM_24")),
        *(("NIST", s, "FILE") for s in ("PCM_S8", "PCM_16", "PCM_32", "ULAW", "ALAW")),
        *(("FLAC", s, "FILE") for s in ("PCM_S8", "PCM_16", "PCM_24")),
        ("AIFF", "PCM_16", "FILE"),
    ],
)
def test_uncompressed_and_lossless_audio_equals_libsndfile(format, subtype, endian):
    data = by_soundfile(tones(0.5, channels=2) / 32768, format, subtype, endian=endian)
    expected, _ = soundfile.read(io.BytesIO(data), dtype="float32")
    clip = decode_bytes(data, 1)
    assert (clip.sample_rate, clip.channels) == (RATE, 2)
    assert clip.samples.dtype == (np.int16 if subtype == "PCM_16" else np.float32)
    np.testing.assert_array_equal(to_float(clip.samples), expected[:, 1])
    np.testing.assert_allclose(decode_bytes(data).samples, expected.mean(axis=1), atol=1e-7)


@pytest.mark.parametrize("subtype", ["IMA_ADPCM", "MS_ADPCM", "GSM610"])
def test_compressed_wav(subtype):
    clip = decode_bytes(by_soundfile(tones(), subtype=subtype))
    assert 0 <= len(clip.samples) - 2 * RATE < 1024
    assert np.corrcoef(clip.samples[: 2 * RATE], tones())[0, 1] > 0.95


@pytest.mark.parametrize(
    ("kind", "codec", "padding"),
    [
        ("mp3", "mp3", 0),
        ("opus", "opus", 0),
        ("alac", "alac", 0),
        ("mp3-plain", "mp3", 0.15),
        ("mp2", "mp2", 0.1),
        ("m4a", "aac", 0.07),
        ("aac", "aac", 0.15),
        ("wma", "wmav2", 0.07),
        ("webm", "opus", 0.02),
    ],
)
def test_compressed_audio_is_known_by_content_not_suffix(tmp_path, kind, codec, padding):
    path = tmp_path / "misnamed.wav"
    path.write_bytes(by_ffmpeg(kind))
    clip = read_clip(AudioSource(str(path)))
    assert (clip.codec, clip.channels) == (codec, 1)
    assert abs(len(clip.samples) / clip.sample_rate - 2) <= padding
    assert pitch(clip.samples, clip.sample_rate) == pytest.approx(440, abs=1)


def test_vorbis_with_eight_channels_keeps_them_apart():
    data = by_soundfile(tones(0.5, channels=8), "OGG", "VORBIS")
    clips = [decode_bytes(data, channel) for channel in range(8)]
    assert {(clip.codec, len(clip.samples)) for clip in clips} == {("vorbis", RATE // 2)}
    assert sorted(pitch(clip.samples, RATE) for clip in clips) == list(range(440, 2000, 220))


def test_real_recordings_agree_with_libsndfile(reference_data):
    for name in ("stereo.sph", "stereo.mp3", "common_voice_en_651325.mp3"):
        path = reference_data / "real" / name
        expected, rate = soundfile.read(path, always_2d=True)
        clip = read_clip(AudioSource(str(path)), channel=0)
        assert clip.sample_rate == rate
        np.testing.assert_allclose(to_float(clip.samples), expected[:, 0].clip(-1, 1), atol=1e-4)


def test_shorten_sphere():
    samples = tones(256 * 20 / RATE)
    data = sphere(shorten(samples), len(samples), "pcm,embedded-shorten-v2.00")
    np.testing.assert_array_equal(decode_bytes(data).samples, samples)
    assert "truncated" in str(refusal(data[:-2000]))


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_files_that_ffmpeg_wrote_to_a_pipe(kind):
    np.testing.assert_array_equal(decode_bytes(by_ffmpeg(kind, piped=True)).samples, tones())


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_placeholder_sizes_in_wav(size):
    data = patched(by_soundfile(tones()), 40, struct.pack("<I", size))
    data = patched(data, 4, struct.pack("<I", min(size + 36, 0xFFFFFFFF)))
    np.testing.assert_array_equal(decode_bytes(data).samples, tones())


@pytest.mark.parametrize("guess", [1000, 0x3FFFF800])
def test_guessed_length_in_flac_without_a_checksum(guess):
    data = patched(by_soundfile(tones(), "FLAC"), 22, struct.pack(">I", guess) + bytes(16))
    np.testing.assert_array_equal(decode_bytes(data).samples, tones())


def test_wrong_frame_count_in_mp3():
    data = by_ffmpeg("mp3")
    lying = patched(data, data.index(b"Info") + 8, struct.pack(">I", 100_000))
    assert 0 <= len(decode_bytes(lying).samples) - 2 * RATE < 2 * 576


def test_mp3_that_starts_within_a_frame():
    data = by_ffmpeg("mp3-plain")
    lost = len(decode_bytes(data).samples) - len(decode_bytes(data[100:]).samples)
    assert lost == 576


def test_other_wav_chunks_are_not_samples():
    data, odd_chunk = by_soundfile(tones()), b"LIST\x03\0\0\0abc\0"
    clip = decode_bytes(data[:36] + odd_chunk + data[36:] + odd_chunk)
    np.testing.assert_array_equal(clip.samples, tones())


@pytest.mark.parametrize("kind", ["flac", "mp3", "mp3-plain", "aac"])
def test_tags_and_padding_change_nothing(kind):
    data = by_ffmpeg(kind)
    tagged = ID3V2 + bytes(30) + data + APE + ID3V1
    np.testing.assert_array_equal(decode_bytes(tagged).samples, decode_bytes(data).samples)


def every_kind():
    kinds = ("wav", "flac", "mp3", "opus", "m4a", "wma", "webm", "aiff")
    return {kind: by_ffmpeg(kind) for kind in kinds} | {
        "sphere": by_soundfile(tones(), "NIST"),
        "vorbis": by_soundfile(tones(), "OGG", "VORBIS"),
        "flac-24": by_soundfile(tones(), "FLAC", "PCM_24"),
        "adpcm": by_soundfile(tones(), subtype="MS_ADPCM"),
    }


def test_a_truncated_file_is_never_short_audio():
    rng = random.Random(0)
    for data in every_kind().values():
        for size in [*range(0, 60, 5), *rng.sample(range(len(data) * 9 // 10), 15)]:
            assert refusal(data[:size]).reason == Reason.UNREADABLE_AUDIO


def test_truncation_at_a_frame_or_page_boundary():
    starts = {b"\xff\xf8\xc5": by_soundfile(tones(), "FLAC"), b"OggS": by_ffmpeg("opus")}
    for start, data in starts.items():
        assert "truncated" in str(refusal(data[: data.rindex(start)]))


@pytest.mark.parametrize("kind", ["mp3", "mp2", "flac"])
def test_a_cut_frame_shows_truncation_where_no_header_does(kind):
    assert "truncated" in str(refusal(by_ffmpeg(kind, piped=True)[:-50]))


@pytest.mark.parametrize(
    ("kind", "piped"), [("flac", False), ("flac", True), ("opus", False), ("mp3", False)]
)
def test_a_damaged_stretch_is_refused(kind, piped):
    rng, data = random.Random(1), by_ffmpeg(kind, piped=piped)
    for position in rng.sample(range(len(data) // 4, len(data) // 2), 8):
        assert "corrupt" in str(refusal(patched(data, position, rng.randbytes(600))))


def test_one_flipped_bit_in_flac_is_refused():
    data = by_soundfile(tones(), "FLAC")
    for position in random.Random(2).sample(range(200, len(data)), 30):
        assert "corrupt" in str(refusal(patched(data, position, bytes([data[position] ^ 1]))))


def test_whole_flac_takes_the_fast_decoder_unless_it_holds_more_than_it_claims(monkeypatch):
    data = by_soundfile(tones(10.0, channels=2), "FLAC")
    with monkeypatch.context() as patch:
        patch.delattr(flac, "_decode_part")
        np.testing.assert_array_equal(decode_bytes(data, 1).samples, tones(10.0, channels=2)[:, 1])
    monkeypatch.delattr(flac, "_as_packet")
    assert len(decode_bytes(patched(data, 22, struct.pack(">I", 100))).samples) == 100


def test_a_missing_ogg_page_is_refused():
    pages = by_ffmpeg("opus", 4.0).split(b"OggS")
    assert "missing" in str(refusal(b"OggS".join(pages[:4] + pages[5:])))


def test_any_damaged_header_gives_a_clip_or_an_audio_error():
    rng, outcomes = random.Random(3), set()
    for data in every_kind().values():
        for _ in range(40):
            damage = rng.choice([rng.randbytes(1), bytes(4), b"\xff" * 4])
            try:
                samples = decode_bytes(patched(data, rng.randrange(160), damage)).samples
            except AudioError as error:
                outcomes.add(error.reason)
            else:
                assert samples.ndim == 1 and np.abs(to_float(samples)).max() <= 1
                outcomes.add(None)
    assert {None, Reason.UNREADABLE_AUDIO, Reason.OVER_LIMIT} <= outcomes


@pytest.mark.parametrize(
    ("value", "words"), [(np.nan, "NaN"), (np.inf, "NaN"), (-np.inf, "NaN"), (9000.0, "rescale")]
)
@pytest.mark.parametrize("channels", [1, 2])
def test_impossible_float_samples(value, words, channels):
    samples = tones(channels=channels) / 32768
    samples[777] = value
    assert words in str(refusal(by_soundfile(samples, subtype="FLOAT")))


def test_float_samples_a_little_over_full_scale_saturate():
    clip = decode_bytes(by_soundfile(np.array([1.5, -1.25, 0.5]), subtype="FLOAT"))
    assert clip.samples.tolist() == [1, -1, 0.5]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (sphere(b"ajkg", 8, "ulaw,embedded-shorten-v2.00", 1), ["ulaw,embedded", "sph2pipe"]),
        (b"ajkg\x02", ["Shorten", "ffmpeg"]),
        (patched(by_soundfile(tones()), 20, b"\x34\x12"), ["0x1234", "ffmpeg"]),
    ],
    ids=["shorten", "bare", "wav"],
)
def test_a_missing_codec_is_named_with_the_remedy(data, words):
    error = refusal(data)
    assert error.reason == Reason.UNSUPPORTED_CODEC
    assert all(word in str(error) for word in words)


def test_limits_on_channels_and_rate():
    assert decode_bytes(by_soundfile(np.zeros((10, 64)), rate=768_000)).channels == 64
    assert refusal(by_soundfile(np.zeros((10, 65)))).reason == Reason.OVER_LIMIT
    for rate in (999, 768_001):
        assert refusal(by_soundfile(np.zeros(10), rate=rate)).reason == Reason.OVER_LIMIT


def test_a_header_without_samples_is_faulty():
    assert "no samples" in str(refusal(by_soundfile(np.zeros(0))))
