"""A sound as a PNG: its waveform above its spectrogram, with axes."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from arkwright.report.sound import envelope, spectrogram
from arkwright.report.survey.distribution import ticks
from arkwright.report.wording import excerpt

_SIZE, _LEFT, _WIDTH = (1200, 640), 70, 1100
_WAVE_TOP, _WAVE_HEIGHT, _SPECTRUM_TOP, _SPECTRUM_HEIGHT = 70, 120, 230, 350
_INK, _BAR, _TINT = "#1d2126", "#4a86cc", "#f0eee9"


def draw_picture(key: str, samples: np.ndarray, rate: int) -> bytes:
    image = Image.new("RGB", _SIZE, "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)

    def label(x: float, y: float, text: str, anchor: str) -> None:
        pen.text((x, y), text, _INK, font, anchor)

    def mark_height(y: float, value: float) -> None:
        pen.line((_LEFT - 5, y, _LEFT - 1, y), _INK)
        label(_LEFT - 9, y, f"{value:g}", "rm")

    # The built-in font has little beyond ASCII.
    title = excerpt(key, 100).replace("…", "...").encode("ascii", "backslashreplace").decode()
    pen.text((_LEFT, 14), title, _INK, ImageFont.load_default(18))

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

    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
