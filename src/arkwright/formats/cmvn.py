"""Files of CMVN statistics: WeNet's JSON, Kaldi's text, binary and tables, and NumPy's."""

import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Literal

import kaldiio
import numpy as np

from arkwright.formats.ark import Location, matrix_text, read_matrix
from arkwright.formats.binary import BINARY_MARK, ArkError, located

Form = Literal["json", "text", "binary", "npy"]

_LARGEST_FILE = 1 << 24


def encode_global(stats: np.ndarray, form: Form) -> bytes:
    stats = np.ascontiguousarray(stats, np.float64)
    if form == "json":
        sums, squares = stats[:, :-1].tolist()
        count = int(stats[0, -1]) if stats[0, -1].is_integer() else stats[0, -1]
        return json.dumps({"mean_stat": sums, "var_stat": squares, "frame_num": count}).encode()
    if form == "text":
        return matrix_text(stats)  # kaldiio would print the frame count as 4.0, and Kaldi prints 4
    file = io.BytesIO()
    {"binary": kaldiio.save_mat, "npy": np.save}[form](file, stats)
    return file.getvalue()


def write_table(file: IO[bytes], statistics: Iterable[tuple[str, np.ndarray]]) -> dict[str, int]:
    """Write an ark of float64 matrices, one at a time; return the offset of each for its scp."""
    offsets = {}
    for key, stats in statistics:
        offsets[key] = file.tell() + len(f"{key} ".encode())
        kaldiio.save_ark(file, {key: np.asarray(stats, np.float64)})
    return offsets


def load_global(path: str | Path) -> np.ndarray:
    """The 2 x (D+1) float64 statistics in a file of any form, told apart by content."""
    with located(str(path)):
        with Location(str(path), 0, None).open() as file:
            data = file.read(_LARGEST_FILE)
        return checked(_decode(data))


def checked(stats: np.ndarray) -> np.ndarray:
    """`stats` as float64, if they can be CMVN statistics."""
    if stats.ndim != 2 or len(stats) != 2 or stats.shape[1] < 2:
        shape = " x ".join(map(str, stats.shape))
        raise ArkError(f"CMVN statistics are a 2 x (D+1) matrix, but this is {shape or 'a number'}")
    if not np.isfinite(stats).all():
        raise ArkError("the statistics hold NaN or infinite values")
    if stats[0, -1] <= 0:
        raise ArkError("the statistics count no frames")
    return stats.astype(np.float64)


def _decode(data: bytes) -> np.ndarray:
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        return _decode_npy(data)
    if not data.startswith(BINARY_MARK):
        # JSON's detection of byte-order marks and UTF-16 suits any text that starts in ASCII.
        text = data.decode(json.detect_encoding(data), "replace").strip()
        if text.startswith("{"):
            return _decode_json(text)
        if not text.startswith("["):
            raise ArkError(
                "not global CMVN statistics: expected JSON, npy, or a Kaldi matrix without a key, "
                f"but found {repr(text[:20]) if text else 'nothing'}. "
                "A table of statistics is named as ark:FILE or scp:FILE"
            )
        data = "\n".join(text.splitlines()).encode()
    file = io.BytesIO(data)
    stats = read_matrix(file, np.float64)
    if file.read().strip():
        raise ArkError("more data follows the statistics")
    return stats


def _decode_json(text: str) -> np.ndarray:
    try:
        fields = json.loads(text)
        rows = [[*fields["mean_stat"], fields["frame_num"]], [*fields["var_stat"], 0]]
        return np.array([list(map(float, row)) for row in rows])
    except json.JSONDecodeError as error:
        raise ArkError(f"not valid JSON: {error}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise ArkError(
            "expected mean_stat and var_stat, two lists of numbers of one length, and frame_num"
        ) from None


def _decode_npy(data: bytes) -> np.ndarray:
    try:
        return np.load(io.BytesIO(data), allow_pickle=False).astype(np.float64, casting="same_kind")
    except Exception as error:  # NumPy lets the errors of Python's own parser through.
        raise ArkError(f"not a whole npy of numbers; pickles are never loaded: {error}") from None
