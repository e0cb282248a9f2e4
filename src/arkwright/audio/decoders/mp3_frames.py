"""Where the frames of MP3 and MP2 lie."""

from functools import lru_cache

from arkwright.audio.window import Window

_MAX_FRAME_BYTES = 1729
_MPEG1, _LAYER2, _LAYER3 = 3, 2, 1
# By the version and layer bits of a frame's header; bit rates are in kbit/s.
_SAMPLE_RATES = {_MPEG1: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_MPEG1_BIT_RATES = {
    _LAYER2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    _LAYER3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_LATER_BIT_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_CONFIRMING_FRAMES = 4


@lru_cache(maxsize=1024)
def frame_bytes(header: bytes) -> int:
    """The size of the frame that starts with `header`, or 0 if none does."""
    if len(header) < 3 or header[:2] < b"\xff\xe0":
        return 0
    version, layer = header[1] >> 3 & 3, header[1] >> 1 & 3
    bit_rate, rate, padding = (header[2] >> 4) - 1, header[2] >> 2 & 3, header[2] >> 1 & 1
    if version == 1 or layer not in _MPEG1_BIT_RATES or not 0 <= bit_rate < 14 or rate == 3:
        return 0
    bit_rates = _MPEG1_BIT_RATES[layer] if version == _MPEG1 else _LATER_BIT_RATES
    samples = 576 if layer == _LAYER3 and version != _MPEG1 else 1152
    return samples * bit_rates[bit_rate] * 125 // _SAMPLE_RATES[version][rate] + padding


def first_frame(window: Window) -> int | None:
    """Where the frames begin. Audio cut from a broadcast starts with the tail of one."""
    head = window.read(0, (_CONFIRMING_FRAMES + 1) * _MAX_FRAME_BYTES)
    if frame_bytes(head[:3]):
        return 0
    for start in range(1, min(_MAX_FRAME_BYTES, len(head))):
        position = start
        for _ in range(_CONFIRMING_FRAMES):
            size = frame_bytes(head[position : position + 3])
            if not size:
                break
            position += size
        else:
            return start
    return None
