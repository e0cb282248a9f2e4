"""The arrays that a Transformer takes, for some rows of parallel text."""

import numpy as np

from arkwright.loader.base import Batch
from arkwright.loader.parallel.options import PairPadding
from arkwright.text.parallel.arrays import Sentences
from arkwright.text.parallel.vocabulary import Summary

_MASKED, _OPEN = np.float32(-1e9), np.float32(0)


def pad_pairs(
    sides: dict[str, Sentences], marks: dict[str, Summary], rows: np.ndarray, options: PairPadding
) -> Batch:
    source, real_source = _with_end_mark(sides["src"], rows, marks["src"].end, options.id)
    batch = {"src_word": source, "src_pos": _positions(real_source)}
    target_width = None
    if "trg" in sides:
        labels, real = _with_end_mark(sides["trg"], rows, marks["trg"].end, options.id)
        target = labels.copy()
        target[:, 0] = marks["trg"].start
        np.copyto(target[:, 1:], labels[:, :-1], where=real[:, 1:])
        target_width = target.shape[1]
        batch |= {
            "trg_word": target,
            "trg_pos": _positions(real),
            "lbl_word": labels.reshape(-1, 1),
            "lbl_weight": real.astype(np.float32).reshape(-1, 1),
        }
    if options.heads:
        for name, view in _biases(real_source, target_width, options.heads).items():
            batch[name] = view if options.bias_views else view.copy()
    return batch


def _with_end_mark(
    sentences: Sentences, rows: np.ndarray, end: int, pad: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The padded ids, and where they are not padding."""
    starts = sentences.offsets[rows][:, None]
    lengths = sentences.offsets[rows + 1][:, None] - starts
    columns = np.arange(lengths.max() + 1)
    words = np.where(columns == lengths, np.int64(end), np.int64(end if pad is None else pad))
    inside = columns < lengths
    words[inside] = sentences.ids[(starts + columns)[inside]]
    return words, columns <= lengths


def _positions(real: np.ndarray) -> np.ndarray:
    return np.arange(real.shape[1], dtype=np.int64) * real


def _biases(real_source: np.ndarray, target_width: int | None, heads: int) -> Batch:
    count, width = real_source.shape
    padding = np.where(real_source, _OPEN, _MASKED)[:, None, None, :]
    biases = {
        "src_slf_attn_bias": np.broadcast_to(padding, (count, heads, width, width)),
        "trg_src_attn_bias": np.broadcast_to(padding, (count, heads, target_width or 1, width)),
    }
    if target_width:
        future = np.triu(np.full((target_width, target_width), _MASKED), 1)
        biases["trg_slf_attn_bias"] = np.broadcast_to(future, (count, heads, *future.shape))
    return biases
