from types import SimpleNamespace

import numpy as np
import pytest
from audio.recordings import RATE, on_a_clock, tones

from arkwright.audio import limits
from arkwright.audio.convert import convert
from arkwright.audio.decode import AudioError, read_clip, read_clips
from arkwright.audio.decoders.clock import following_jumps, with_jumps
from arkwright.audio.quirks import Quirk
from arkwright.audio.source import Span
from arkwright.reasons import Reason

# A whole number of frames in every codec here.
PART = 0.64
FIRST, SECOND = tones(PART), tones(PART, channels=2)[:, 1].copy()


def loud_stretches(clip):
    """When sound begins and ends, to 10 ms."""
    samples = convert(clip.samples, clip.sample_rate, RATE)
    loud = np.abs(samples[: len(samples) // 160 * 160]).reshape(-1, 160).max(axis=1) > 3000
    return list(np.flatnonzero(np.diff(loud, prepend=False, append=False)) / 100)


@pytest.mark.parametrize(
    ("container", "encoder"), [("mp4", "aac"), ("mov", "pcm_s16le"), ("matroska", "libopus")]
)
def test_times_count_from_the_start_of_the_video(container, encoder):
    data = on_a_clock(container, encoder, [(1.5, FIRST)], with_video=True)
    clips = dict(read_clips(data, [Span(), Span(1.0, 2.1)]))
    assert loud_stretches(clips[1]) == pytest.approx([0.5, 1.1], abs=0.021)
    assert clips[1].quirks == (Quirk.LATE_START,)
    assert len(clips[0].samples) / clips[0].sample_rate == pytest.approx(PART, abs=0.07)
    assert clips[0].quirks == ()


def test_audio_alone_starts_at_zero_whatever_its_first_timestamp():
    clip = read_clip(on_a_clock("matroska", "pcm_s16le", [(90, FIRST)]), Span(0, PART))
    np.testing.assert_array_equal(clip.samples, FIRST)


@pytest.mark.parametrize(
    ("container", "encoder"), [("mp4", "aac"), ("webm", "libopus"), ("matroska", "mp2")]
)
def test_a_gap_is_silence_in_a_segment_and_left_out_of_the_whole(container, encoder):
    data = on_a_clock(container, encoder, [(0, FIRST), (3, SECOND)])
    clip, whole = read_clip(data, Span(0, 3.5)), read_clip(data)
    assert loud_stretches(clip) == pytest.approx([0, PART, 3, 3.5], abs=0.09)
    assert len(whole.samples) / whole.sample_rate == pytest.approx(2 * PART, abs=0.1)
    assert (clip.quirks, whole.quirks) == ((Quirk.GAPS_FILLED,), (Quirk.GAPS_CLOSED,))


def parts_every(step, count=20):
    return [(n * step, np.full(RATE // 10, n + 1, np.int16)) for n in range(count)]


@pytest.mark.parametrize("step", [0.12, 0.08])
def test_small_gaps_and_overlaps_do_not_add_up(step):
    data = on_a_clock("matroska", "pcm_s16le", parts_every(step))
    assert read_clip(data, Span(18 * step + 0.06, 19 * step)).samples[0] == 19


def test_a_wild_timestamp_inserts_no_silence_past_the_limit():
    late = limits.MAX_GAP_SECONDS + 10
    data = on_a_clock("matroska", "pcm_s16le", [(0, FIRST), (late, SECOND)])
    clips = dict(read_clips(data, [Span(0, 0.5), Span(0.5, 2.0), Span()]))
    np.testing.assert_array_equal(clips[0].samples, FIRST[: RATE // 2])
    assert clips[1].reason == Reason.OVER_LIMIT
    np.testing.assert_array_equal(clips[2].samples, np.concatenate([FIRST, SECOND]))


def jumps(times, restarts=False):
    frames = (SimpleNamespace(time=time, samples=RATE, sample_rate=RATE) for time in times)
    return [it for it in with_jumps(frames, None, 0.05, restarts) if isinstance(it, float)]


def test_one_stray_timestamp_moves_nothing():
    assert jumps([0.0, 1.0, 500.0, 3.0, 4.0]) == []


def test_a_clock_that_goes_far_back_is_refused_unless_it_may_restart():
    times = [0.0, 1.0, 2.0, 0.0, 1.0]
    assert (jumps(times), jumps(times, restarts=True)) == ([-3.0], [])
    with pytest.raises(AudioError, match=r"3\.000 s back at 0\.640 s"):
        list(following_jumps([FIRST[:, None], -3.0], RATE, set()))


def test_data_lost_from_matroska_is_no_pause():
    data = on_a_clock("matroska", "pcm_s16le", parts_every(0.1, 150))
    middle = len(data) // 2
    with pytest.raises(AudioError, match="are missing after"):
        read_clip(data[:middle] + bytes(9000) + data[middle + 9000 :])
