"""SentencePiece models: trained repeatably on a bounded sample, or read from a user's file."""

import heapq
import io
import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from arkwright.errors import ArkwrightError
from arkwright.hashing import stable_hash
from arkwright.text.splitters import SPACE, PieceSplitter

# The trainer skips lines of over 4,192 bytes, so longer ones are cut, at a space if there is one.
_SHORT_LINE = re.compile(r"\S.{0,999}(?!\S)|\S{1,1000}")
# The trainer also skips lines that hold the mark it uses for unknown characters.
_TRAINER_MARK = "▅"
_LARGEST_MODEL_BYTES = 1 << 28
_MOST_PIECES = 1_000_000


def read_model(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            model = file.read(_LARGEST_MODEL_BYTES)
        PieceSplitter(model)
    except OSError as error:
        raise ArkwrightError(f"{path}: cannot read the model: {error.strerror}") from None
    except (RuntimeError, ValueError):
        raise ArkwrightError(f"{path} is not a SentencePiece model") from None
    return model


def train_model(
    texts: Iterable[str],
    kind: str,
    size: int,
    sample_characters: int,
    seed: int,
    marks: Sequence[str] = (),
    symbols: Sequence[str] = (),
) -> bytes:
    """The model's ids begin with `marks`, `<unk>` and `symbols`, which `size` includes."""
    lines, alphabet = _sample(texts, sample_characters, seed)
    if not lines:
        raise ArkwrightError(
            "there is no text for SentencePiece to train on; check `fit_on`, and for text that is "
            "all Chinese use `type: char` or `split_cjk: false`"
        )
    fewest = len(alphabet | {SPACE}) + len(marks) + 1 + len(symbols)
    # An option that is given is saved in the model, even at its default.
    layout = {"user_defined_symbols": [*marks, *symbols], "unk_id": len(marks)} if marks else {}
    model = _train(lines, kind, size if size >= fewest else _MOST_PIECES, layout)
    reached = len(PieceSplitter(model).processor)
    if not fewest <= size <= reached:
        raise ArkwrightError(
            f"vocab.size is {size}, but this text supports {fewest} to {reached} {kind} pieces"
        )
    return model


def _sample(texts: Iterable[str], budget: int, seed: int) -> tuple[list[str], set[str]]:
    """Random lines of about `budget` characters that hold every character; and the characters."""
    draw = random.Random(stable_hash(seed, "pieces")).random
    kept: list[tuple[float, str]] = []
    alphabet: set[str] = set()
    held = 0
    for text in texts:
        text = " ".join(text.replace(_TRAINER_MARK, " ").replace(SPACE, " ").split())
        alphabet.update(text)
        for line in _SHORT_LINE.findall(text):
            heapq.heappush(kept, (draw(), line))
            held += len(line)
            while held > budget:
                held -= len(heapq.heappop(kept)[1])
    alphabet.discard(" ")
    lines = sorted(line for _, line in kept)
    return lines + sorted(alphabet.difference(*lines)), alphabet


def _train(lines: list[str], kind: str, size: int, layout: dict[str, Any]) -> bytes:
    import sentencepiece

    # An iterator and a writer keep paths out of the model; one thread fixes the order of sums.
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            model_type=kind,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
            **layout,
        )
    except RuntimeError as error:
        raise ArkwrightError(f"SentencePiece could not train {size} pieces: {error}") from None
    return model.getvalue()
