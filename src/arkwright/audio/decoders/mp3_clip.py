"""A short MP3 with nothing odd about it, decoded as one packet.

The samples are those of FFmpeg's demuxer and decoder, without a Python call for each packet.
"""

import re

import av
import numpy as np

from arkwright.audio.decoders.ffmpeg import prepare_decoder
from arkwright.audio.decoders.mp3_frames import frame_bytes
from arkwright.audio.recording import Stream
from arkwright.audio.window import Window

_MOST_BYTES, _FRAMES = 1 << 20, range(16, 4000)
# Of a header: version, layer, rate, channel mode and flags; and how Layer III shows in it.
_FORMAT_BITS, _LAYER_BITS, _LAYER3 = 0xFFFE0CCF, 0x60000, 0x20000
_ANY_SUMMARY = re.compile(rb"Xing|Info|VBRI")
_LAME_SUMMARY = re.compile(
    rb"(?:Xing|Info)\0\0\0\x0f(?P<frames>.{4})(?P<bytes>.{4}).{104}(?:LAME|Lavf|Lavc).{17}(?P<pads>...)",
    re.DOTALL,
)
# Where a summary starts, by whether the frame is MPEG-1 and whether it is mono.
_SUMMARY_AT = {(True, False): 36, (True, True): 21, (False, False): 21, (False, True): 13}
_DECODER_DELAY = 529


def decode_plain_clip(window: Window) -> Stream | None:
    """None for all that needs a closer look, damage included."""
    if window.size > _MOST_BYTES:
        return None
    data = bytes(window.read(0, window.size))
    start = delay = padding = 0
    if _ANY_SUMMARY.search(data, 0, 44):
        start = frame_bytes(data[:3])
        at = _SUMMARY_AT[data[1] & 0x18 == 0x18, data[3] >= 0xC0]
        if not (summary := _LAME_SUMMARY.match(data, at, start)):
            return None
        promised, size, pads = map(int.from_bytes, summary.groups())
        delay, padding = (pads >> 12) + _DECODER_DELAY, max((pads & 0xFFF) - _DECODER_DELAY, 0)
    count = _count_frames(data, start)
    if count not in _FRAMES or (start and (promised, size) != (count, len(data))):
        return None
    if start and (data[1] ^ data[start + 1]) & 0x1E | (data[2] ^ data[start + 2]) & 0x0C:
        return None
    if not (whole := _decode(data[start:], count)):
        return None
    planes = whole.to_ndarray()[:, delay : whole.samples - padding]
    return Stream("mp3", whole.sample_rate, len(planes), iter([np.ascontiguousarray(planes.T)]))


def _count_frames(data: bytes, position: int) -> int:
    """0 unless whole Layer III frames of one format reach to the end."""
    headers = []
    while size := frame_bytes(data[position : position + 3]):
        headers.append(data[position : position + 4])
        position += size
    formats = {int.from_bytes(header) & _FORMAT_BITS for header in set(headers)}
    is_plain = position == len(data) and [it & _LAYER_BITS for it in formats] == [_LAYER3]
    return len(headers) if is_plain else 0


def _decode(data: bytes, count: int) -> av.AudioFrame | None:
    decoder, queue = av.CodecContext.create("mp3float", "r"), av.AudioFifo()
    prepare_decoder(decoder)
    try:
        frames = decoder.decode(av.Packet(data))  # type: ignore[attr-defined]
    except av.FFmpegError:
        return None
    # Inside a packet, FFmpeg passes over a damaged frame in silence.
    if len(frames) != count:
        return None
    for frame in frames:
        queue.write(frame)
    return queue.read()
