"""Decoding an MP3 as one packet gives what decoding it packet by packet does."""

import numpy as np
import pytest
from audio.recordings import by_soundfile, in_format, tones

from arkwright.audio.decode import AudioError, decode_bytes
from arkwright.audio.decoders import mp3
from arkwright.audio.decoders.mp3_clip import decode_plain_clip
from arkwright.audio.decoders.tags import without_leading_tags
from arkwright.audio.window import Window


def outcome(data):
    try:
        samples, *facts = decode_bytes(data)
    except AudioError as error:
        return str(error)
    return samples.tobytes(), facts


@pytest.mark.parametrize("seed", range(12))
def test_whole_and_damaged_clips(seed, monkeypatch):
    random = np.random.default_rng(seed)
    rate = int(random.choice([8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000]))
    channels, seconds = int(random.integers(1, 3)), random.uniform(1.3, 1.6)
    if seed % 3:
        data = in_format(("mp3", "mp3-bare")[seed % 3 - 1], rate, channels, seconds)
    else:
        data = by_soundfile(tones(seconds, rate, channels), "MP3", "MPEG_LAYER_III", rate)
    assert decode_plain_clip(without_leading_tags(Window.of(data)))
    variants = [data, data + data, data[:-7]]
    for limit in [250, len(data)] * 12:
        damaged = bytearray(data)
        damaged[random.integers(limit)] ^= 1 << random.integers(8)
        variants.append(bytes(damaged))
    quick = list(map(outcome, variants))
    monkeypatch.setattr(mp3, "decode_plain_clip", lambda window: None)
    differing = [at for at, it in enumerate(variants) if outcome(it) != quick[at]]
    assert not differing
