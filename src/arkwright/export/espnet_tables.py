"""The content of ESPnet's token list, dump folders and statistics."""

import io
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from arkwright.formats.tables import read_keyed
from arkwright.speech.gather.rows import read_rows
from arkwright.text import saved
from arkwright.text.options import PIECE_TYPES
from arkwright.text.splitters import SPACE
from arkwright.text.units import BLANK, MODEL_BLANK, SOS_EOS, UNKNOWN

logger = logging.getLogger(__name__)
Tables = dict[str, Iterable[str]]


class EspnetTokens:
    """Our tokens in ESPnet's order: its language models take the last one for `<sos/eos>`."""

    def __init__(self, vocab: Path) -> None:
        kind = saved.read_settings(vocab / saved.SETTINGS, "vocab")["type"]
        self.type = "bpe" if kind in PIECE_TYPES else kind
        tokenizer = saved.load_tokenizer(vocab)
        ours = list(tokenizer.tokens)
        if tokenizer.unknown_id is not None:
            ours[tokenizer.unknown_id] = UNKNOWN
        if kind == "char" and saved.OLD_SPACE not in ours:
            ours = [saved.OLD_SPACE if it == SPACE else it for it in ours]
        if ours[0] == MODEL_BLANK:
            ours[0] = BLANK
        ordinary = (it for it in ours if it not in (BLANK, UNKNOWN, SOS_EOS))
        self.tokens = [BLANK, UNKNOWN, *ordinary, SOS_EOS]
        numerals = {token: str(at) for at, token in enumerate(self.tokens)}
        self._numerals = {str(at): numerals[token] for at, token in enumerate(ours)}

    def renumbered(self, ids: str) -> str:
        return " ".join(map(self._numerals.__getitem__, ids.split()))


def text_tables(split: Path, tokens: EspnetTokens) -> Tables:
    texts, size = _transcribed(split, "text"), len(tokens.tokens)
    return {
        "text": (f"{key} {text}" for key, _, text in texts),
        "text_int": (f"{key} {tokens.renumbered(ids)}" for key, ids in _transcribed(split)),
        "text_shape": (f"{key} {ids.count(' ') + 1},{size}" for key, ids in _transcribed(split)),
        "utt2spk": _copy(split / "utt2spk"),
        "spk2utt": _copy(split / "spk2utt"),
    }


def audio_tables(split: Path, paths: dict[str, str]) -> Tables:
    lengths = read_rows(split / "manifest.parquet", "key", "num_samples")
    return {
        "wav.scp": (f"{key} {paths[key]}" for key in sorted(paths)),
        "utt2num_samples": (f"{key} {samples}" for key, samples in lengths),
        "speech_shape": (f"{key} {it}" for key, _, it in _transcribed(split, "num_samples")),
        "feats_type": ["raw"],
    }


def feature_tables(split: Path, dim: int) -> Tables:
    return {
        "feats.scp": _copy(split / "feats.scp"),
        "feats_dim": [str(dim)],
        "speech_shape": (f"{key} {it},{dim}" for key, _, it in _transcribed(split, "num_frames")),
        "feats_type": ["extracted"],
    }


def statistics(kaldi_sums: Path) -> bytes:
    sums, packed = np.load(kaldi_sums), io.BytesIO()
    np.savez(packed, count=sums[0, -1], sum=sums[0, :-1], sum_square=sums[1, :-1])
    return packed.getvalue()


def warn_of_untranscribed(split: Path) -> None:
    if keys := [key for _, key, ids in read_keyed(split / "token_ids") if not ids]:
        logger.warning(
            f"In split {split.name}, {len(keys):,} utterances have no tokens, such as {keys[0]}. "
            "They are in ESPnet's tables of speech, but it neither trains nor validates on them."
        )


def _transcribed(split: Path, *columns: str) -> Iterator[tuple[str, ...]]:
    """Each key, its ids and these columns. ESPnet stops at a line without ids."""
    rows = read_rows(split / "manifest.parquet", "key", *columns)
    for (key, *values), (_, _, ids) in zip(rows, read_keyed(split / "token_ids"), strict=True):
        if ids:
            yield key, ids, *values


def _copy(table: Path) -> Iterator[str]:
    return (f"{key} {value}" for _, key, value in read_keyed(table))
