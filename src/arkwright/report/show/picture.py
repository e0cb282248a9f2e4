"""The PNGs of `show`: a sound's waveform above its spectrogram, and a recording's timeline."""

import io
import math
from itertools import accumulate

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from arkwright.report.show.timeline import KEPT, Timeline, coverage
from arkwright.report.sound import envelope, spectrogram
from arkwright.report.survey.distribution import ticks
from arkwright.report.wording import clock, excerpt

_SIZE, _LEFT, _WIDTH = (1200, 640), 70, 1100
_WAVE_TOP, _WAVE_HEIGHT, _SPECTRUM_TOP, _SPECTRUM_HEIGHT = 70, 120, 230, 350
_LANE, _LANE_LEFT, _LANE_WIDTH, _ROOM_FOR_A_CUT = 34, 170, 890, 6
_INK, _BAR, _LEFT_OUT, _TINT = "#1d2126", "#4a86cc", "#b85c12", "#f0eee9"


def draw_picture(key: str, samples: np.ndarray, rate: int) -> bytes:
    image = Image.new("RGB", _SIZE, "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)

    def label(x: float, y: float, text: str, anchor: str) -> None:
        pen.text((x, y), text, _INK, font, anchor)

    def mark_height(y: float, value: float) -> None:
        pen.line((_LEFT - 5, y, _LEFT - 1, y), _INK)
        label(_LEFT - 9, y, f"{value:g}", "rm")

    _write_title(pen, 14, key)

    label(_LEFT, _WAVE_TOP - 6, "amplitude (1 is full scale)", "lb")
    pen.rectangle((_LEFT, _WAVE_TOP, _LEFT + _WIDTH - 1, _WAVE_TOP + _WAVE_HEIGHT), _TINT)
    middle, reach = _WAVE_TOP + _WAVE_HEIGHT / 2, _WAVE_HEIGHT / 2
    for x, (low, high) in enumerate(zip(*envelope(samples, _WIDTH), strict=True), _LEFT):
        pen.line((x, round(middle - reach * high), x, round(middle - reach * low)), _BAR)
    for amplitude in (-1, 0, 1):
        mark_height(middle - reach * amplitude, amplitude)

    bottom, seconds, kilohertz = _SPECTRUM_TOP + _SPECTRUM_HEIGHT, len(samples) / rate, rate / 2000
    label(_LEFT, _SPECTRUM_TOP - 6, "frequency (kHz)", "lb")
    image.paste(spectrogram(samples, rate, _WIDTH, _SPECTRUM_HEIGHT), (_LEFT, _SPECTRUM_TOP))
    for frequency in ticks(0, kilohertz, 8):
        mark_height(bottom - _SPECTRUM_HEIGHT * frequency / kilohertz, frequency)
    for time in ticks(0, seconds, 16):
        across = _LEFT + _WIDTH * time / seconds
        pen.line((across, bottom, across, bottom + 5), _INK)
        label(across, bottom + 10, f"{time:g}", "mt")
    label(_LEFT + _WIDTH / 2, bottom + 32, "time (seconds)", "mt")
    return _as_png(image)


def draw_timelines(timelines: list[Timeline]) -> bytes:
    """Each has a lane for what was kept, and one for each reason."""
    heights = [110 + _LANE * len(it.lanes()) for it in timelines]
    image = Image.new("RGB", (_SIZE[0], sum(heights)), "white")
    for timeline, top in zip(timelines, accumulate(heights, initial=0), strict=False):
        _write_title(pen := ImageDraw.Draw(image), top + 14, timeline.title)
        if timeline.seconds:
            _draw_lanes(pen, top + 50, timeline)
    return _as_png(image)


def _draw_lanes(pen: ImageDraw.ImageDraw, top: int, timeline: Timeline) -> None:
    font, scale = ImageFont.load_default(14), _LANE_WIDTH / timeline.seconds
    for name, lane in timeline.lanes().items():
        bottom, middle = top + _LANE - 7, top + _LANE // 2 - 3
        pen.text((_LANE_LEFT - 10, middle), name, _INK, font, "rm")
        pen.text((_LANE_LEFT + _LANE_WIDTH + 10, middle), timeline.amount(lane), _INK, font, "lm")
        pen.rectangle((_LANE_LEFT, top, _LANE_LEFT + _LANE_WIDTH, bottom), _TINT)
        # A column is as tall as its share, or a long recording's pauses would fill their lane.
        shares = coverage(lane, timeline.seconds, _LANE_WIDTH).tolist()
        for across, share in enumerate(shares, _LANE_LEFT):
            if share:
                peak = bottom - math.ceil(share * (bottom - top - 1e-3))
                pen.line((across, peak, across, bottom), _BAR if name == KEPT else _LEFT_OUT)
        for part in lane:
            if scale * (part.end - part.start) > _ROOM_FOR_A_CUT:
                across = _LANE_LEFT + round(scale * part.end)
                pen.line((across, top, across, bottom), _TINT)
        top += _LANE
    unit = 3600 if timeline.seconds > 3 * 3600 else 60 if timeline.seconds > 300 else 1
    for time in ticks(0, timeline.seconds / unit, 12, finest=1):
        across = _LANE_LEFT + round(scale * time * unit)
        pen.line((across, top - 5, across, top), _INK)
        pen.text((across, top + 5), clock(time * unit), _INK, font, "mt")


def _write_title(pen: ImageDraw.ImageDraw, top: int, text: str) -> None:
    # The built-in font has little beyond ASCII.
    title = excerpt(text, 100).replace("…", "...").encode("ascii", "backslashreplace").decode()
    pen.text((_LEFT, top), title, _INK, ImageFont.load_default(18))


def _as_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
