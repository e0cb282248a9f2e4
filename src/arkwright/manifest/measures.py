"""The columns that a manifest gains when its split is measured. docs/select.md defines them."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from arkwright.manifest.reader import weigh_bytes

# Each one's unit.
MEASURES = {
    "letters_per_second": "letters/s",
    "clipped_share": "of samples",
    "rms_db": "dBFS",
    "leading_silence": "s",
    "trailing_silence": "s",
    "snr_db": "dB",
    "bandwidth": "Hz",
}

# By the first byte of each character. Kana, Han and Hangul stand for about three letters' speech,
# so that one pair of limits serves every script.
_LETTERS = np.ones(256, np.uint8)
_LETTERS[0x80:0xC0] = 0
_LETTERS[0xE3:0xEE] = 3


def count_letters(batch: pa.RecordBatch) -> np.ndarray:
    """Of each `text`, spaces included; 0 for a null."""
    return weigh_bytes(batch, "text", _LETTERS)


def letters_per_second(texts: pa.Array, seconds: np.ndarray) -> pa.Array:
    letters = count_letters(pa.record_batch([texts], ["text"]))
    return pa.array((letters / seconds).round(2), mask=letters == 0)


def clipped_share(clipped: npt.ArrayLike, seconds: np.ndarray, rates: npt.ArrayLike) -> np.ndarray:
    return (np.asarray(clipped) / (seconds * np.asarray(rates))).round(8)
