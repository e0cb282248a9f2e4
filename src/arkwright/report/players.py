"""Playable samples, embedded in the page for as long as there is room."""

import base64
import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from markupsafe import Markup

from arkwright.audio.encode import encode
from arkwright.errors import ArkwrightError
from arkwright.manifest.reader import Row
from arkwright.report.markup import Content, code, quote, tag
from arkwright.report.plots import Axis, axes, stretched
from arkwright.report.sound import envelope, read_samples, spectrogram
from arkwright.report.survey.manifest import PREVIEW_SECONDS
from arkwright.report.wording import audio_format, timespan

_MOST_BYTES = 3_000_000
_MOST_PLAYERS = 24
_MOST_SAMPLES = 240_000
_PICTURE_SIZE = (400, 128)
_WAVE_COLUMNS = 200


class Players:
    def __init__(self, root: Path, rows: Iterable[Row]) -> None:
        """`rows` come in order of importance; the later ones may get no player."""
        self._cards: dict[int, Markup] = {}
        room = _MOST_BYTES
        for row in islice(rows, _MOST_PLAYERS):
            card = _card(root, row)
            room -= len(card)
            if room < 0:
                break
            self._cards[id(row)] = card

    def cards(self, rows: Iterable[Row | None]) -> list[Markup]:
        return [self._cards[id(row)] for row in rows if id(row) in self._cards]


def _card(root: Path, row: Row) -> Markup:
    rate, duration = row["sample_rate"], row["duration"]
    seconds = min(PREVIEW_SECONDS, _MOST_SAMPLES / rate)
    length = timespan(duration)
    if duration > seconds:
        length = f"first {timespan(seconds)} of {length}"
    source = audio_format(row["source_codec"], row["source_rate"], row["source_channels"])
    try:
        media = _media(read_samples(root, row, seconds), rate)
    except (ArkwrightError, OSError) as error:
        # Without shards the sources are read, and they need not be there any more.
        media = tag("p.note", "Its audio cannot be read now: ", quote(str(error)))
    caption = tag("figcaption", code(row["key"], 80), tag("small", f"{length} · {source}"))
    text = row["text"] and tag("blockquote", quote(row["text"], 400), dir="auto")
    return tag("figure.card.sample", caption, media, text)


def _media(samples: np.ndarray, rate: int) -> Content:
    picture = io.BytesIO()
    spectrogram(samples, rate, *_PICTURE_SIZE).save(picture, "PNG", compress_level=1)
    image = tag(
        "image",
        href=_data_url("image/png", picture.getvalue()),
        width="100%",
        height="100%",
        preserveAspectRatio="none",
    )
    time, pitch = Axis("seconds", 0, len(samples) / rate), Axis("kHz", 0, rate / 2000)
    sound = _data_url("audio/flac", b"".join(encode(samples, rate, "flac")))
    return [
        _waveform(samples),
        axes("Spectrogram", time, pitch, image),
        tag("audio", controls="", preload="metadata", src=sound),
    ]


def _waveform(samples: np.ndarray) -> Markup:
    lows, highs = envelope(samples, _WAVE_COLUMNS)
    across = np.linspace(0, 100, _WAVE_COLUMNS).tolist()
    outline = zip(across + across[::-1], highs.tolist() + lows.tolist()[::-1], strict=True)
    points = " ".join(f"{x:.1f},{50 - 50 * y:.0f}" for x, y in outline)
    shape = stretched([tag("polygon", points=points)])
    return tag("div.wave", tag("svg", shape, role="img", aria_label="Waveform, at full scale"))


def _data_url(kind: str, content: bytes) -> Markup:
    return Markup(f"data:{kind};base64,{base64.b64encode(content).decode()}")
