import math
import random
import tracemalloc

import kaldiio
import numpy as np
import pytest
from audio.recordings import RATE, by_ffmpeg, by_soundfile, tones

from arkwright.audio import limits
from arkwright.audio.decode import AudioError, decode_bytes, read_clips
from arkwright.audio.decoders import ffmpeg
from arkwright.audio.recording import Stream
from arkwright.audio.segments import cut_spans
from arkwright.audio.source import AudioSource, Span
from arkwright.reasons import Reason

SECONDS = 10.0


@pytest.fixture(params=["wav", "flac", "piped flac", "mp3"])
def recording(request, tmp_path):
    """Formats that are read by seeking, and formats that are streamed."""
    path = tmp_path / "recording"
    path.write_bytes(by_ffmpeg(request.param.split()[-1], SECONDS, "piped" in request.param))
    return path


def outcomes(path, spans, channel="mix", max_seconds=math.inf):
    results = list(read_clips(AudioSource(str(path)), spans, channel, max_seconds))
    assert sorted(index for index, _ in results) == list(range(len(spans)))
    ordered = (result for _, result in sorted(results))
    return [r.reason if isinstance(r, AudioError) else r.samples for r in ordered]


def test_edges(recording):
    cases = {
        Span(): 160000,
        Span(9.0): 16000,
        Span(0, 2.01): 32160,
        Span(9.0, 10.5): 16000,
        Span(0, 1e-6): 0,
        Span(9.0, 10.501): Reason.BAD_SEGMENT,
        Span(10.0, 10.2): Reason.BAD_SEGMENT,
        Span(11.0): Reason.BAD_SEGMENT,
        Span(2.0, 2.0): Reason.BAD_SEGMENT,
        Span(-0.1, 1.0): Reason.BAD_SEGMENT,
        Span(math.nan, 1.0): Reason.BAD_SEGMENT,
        Span(0, math.inf): Reason.BAD_SEGMENT,
        Span(channel=1): Reason.BAD_CHANNEL,
        Span(channel=-1): Reason.BAD_CHANNEL,
    }
    got = [r if isinstance(r, Reason) else len(r) for r in outcomes(recording, list(cases))]
    assert got == list(cases.values())


def test_length_is_judged_after_trimming(recording):
    spans = [Span(), Span(1.0, 4.001), Span(1.0, 60.0), Span(7.0, 10.4), Span(7.0), Span(1.0, 4.0)]
    results = outcomes(recording, spans, max_seconds=3.0)
    assert results[:3] == [Reason.TOO_LONG, Reason.TOO_LONG, Reason.BAD_SEGMENT]
    assert [len(samples) for samples in results[3:]] == [3 * RATE] * 3


def test_unordered_and_overlapping_spans_equal_slices_of_the_whole(recording):
    rng, whole = random.Random(0), decode_bytes(recording.read_bytes()).samples
    edges = [sorted(rng.sample(range(len(whole)), 2)) for _ in range(40)]
    results = outcomes(recording, [Span(a / RATE, b / RATE) for a, b in edges], max_seconds=5.0)
    for (start, stop), result in zip(edges, results, strict=True):
        if stop - start > 5 * RATE:
            assert result == Reason.TOO_LONG
        else:
            np.testing.assert_array_equal(result, whole[start:stop])


def test_segments_equal_kaldis(kaldi, tmp_path):
    path, samples = tmp_path / "a.wav", tones(SECONDS, channels=2)
    path.write_bytes(by_soundfile(samples))
    rng = random.Random(1)
    spans = [Span(9.5, 10.4, 0), Span(9.5, 10.6, 0), Span(8.0, None, 1), Span(2**-8, 2.01, 1)]
    for _ in range(40):
        spans.append(Span(round(rng.uniform(0, 4), 5), round(rng.uniform(5, 10), 5), 1))
    lines = (f"{n} a {s.start} {s.end or -1} {s.channel}\n" for n, s in enumerate(spans))
    (tmp_path / "segments").write_text("".join(lines))
    (tmp_path / "wav.scp").write_text(f"a {path}\n")
    kaldi("extract-segments", "scp:wav.scp", "segments", "ark:out.ark", cwd=tmp_path)
    expected = {int(key): cut for key, (_, cut) in kaldiio.load_ark(str(tmp_path / "out.ark"))}
    results = dict(enumerate(outcomes(path, spans)))
    assert results.pop(1) == Reason.BAD_SEGMENT
    assert results.keys() == expected.keys()
    for number, cut in expected.items():
        np.testing.assert_array_equal(results[number], cut)


@pytest.mark.parametrize("format", ["FLAC", "AIFF"])
def test_a_spans_channel_overrides_the_configured_one(tmp_path, format):
    path, samples = tmp_path / "stereo", tones(channels=2)
    path.write_bytes(by_soundfile(samples, format))
    mixed, right = outcomes(path, [Span(), Span(channel=1)])
    np.testing.assert_array_equal(mixed, samples.mean(axis=1) / 32768)
    np.testing.assert_array_equal(right, samples[:, 1])
    np.testing.assert_array_equal(outcomes(path, [Span()], channel=0)[0], samples[:, 0])


@pytest.mark.parametrize("piped", [False, True])
def test_spans_before_a_cut_survive_it(tmp_path, piped):
    path, data = tmp_path / "cut.flac", by_ffmpeg("flac", SECONDS, piped)
    path.write_bytes(data[: len(data) * 3 // 4])
    late, early = outcomes(path, [Span(8.0, 9.0), Span(0, 1.0)])
    assert late == Reason.UNREADABLE_AUDIO
    np.testing.assert_array_equal(early, tones(SECONDS)[:RATE])


def test_limits_on_length(monkeypatch, recording):
    monkeypatch.setattr(limits, "MAX_CLIP_SAMPLES", RATE)
    assert outcomes(recording, [Span(), Span(0, 1.1)]) == [Reason.OVER_LIMIT] * 2
    monkeypatch.setattr(limits, "MAX_RECORDING_SECONDS", 9)
    assert outcomes(recording, [Span(8.5, 9.0)]) == [Reason.OVER_LIMIT]


def test_a_compressed_recording_is_opened_once(monkeypatch, tmp_path):
    path, opened, real_open = tmp_path / "a.opus", [], ffmpeg.av.open
    path.write_bytes(by_ffmpeg("opus", SECONDS))
    monkeypatch.setattr(ffmpeg.av, "open", lambda *a, **k: opened.append(a) or real_open(*a, **k))
    results = outcomes(path, [Span(start, start + 1.0) for start in range(9, -1, -1)])
    assert len(opened) == 1
    np.testing.assert_array_equal(np.concatenate(results[::-1]), outcomes(path, [Span()])[0])


def test_three_hours_pass_through_a_few_megabytes():
    blocks = (np.full((10 * RATE, 1), n, np.int16) for n in range(1080))
    spans = [Span(), Span(0, 10800.0), *(Span(n * 5.0, n * 5.0 + 4) for n in range(2160))]
    tracemalloc.start()
    try:
        seen = {
            number: cut.reason
            if isinstance(cut, AudioError)
            else (int(cut.samples[0]), len(cut.samples))
            for number, cut in cut_spans(Stream("test", RATE, 1, blocks), spans, "mix", 30.0)
        }
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    expected = [Reason.TOO_LONG] * 2 + [(n // 2, 4 * RATE) for n in range(2160)]
    assert seen == dict(enumerate(expected))
    assert peak < 5_000_000
