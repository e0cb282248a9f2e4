import io

import av
import numpy as np
import pytest
from audio.recordings import by_soundfile, pitch, tones

from arkwright.audio.decode import AudioError, decode_bytes

RATE = 48000


def written(container_name, encoder):
    frame = av.AudioFrame.from_ndarray(tones(2, RATE)[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = RATE, 0
    with av.open(file := io.BytesIO(), "w", container_name) as container:
        stream = container.add_stream(encoder, RATE, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize(
    "kind", ["avi mp3", "flv aac", "mpeg mp2", "mpegts mp2", "ac3 ac3", "eac3 eac3", "wv wavpack"]
)
def test_what_ffmpeg_writes_is_read(kind):
    clip = decode_bytes(written(*kind.split()))
    assert len(clip.samples) / clip.sample_rate == pytest.approx(2, abs=0.07)
    assert pitch(clip.samples, clip.sample_rate) == pytest.approx(440, abs=2)


@pytest.mark.parametrize("format", ["AU", "CAF", "W64"])
def test_samples_are_exact_and_a_short_file_is_refused(format):
    data = by_soundfile(tones(), format)
    np.testing.assert_array_equal(decode_bytes(data).samples, tones())
    with pytest.raises(AudioError, match="truncated"):
        decode_bytes(data[: len(data) // 2])
