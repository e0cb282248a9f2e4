"""`units.txt`, and the choice of the tokens that go into a vocabulary."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from arkwright.errors import ArkwrightError
from arkwright.formats.tables import read_keyed

BLANK, UNKNOWN, SOS_EOS = "<blank>", "<unk>", "<sos/eos>"
# The blank of a SentencePiece model, as icefall spells it.
MODEL_BLANK = "<blk>"


def read_units(path: str | Path) -> list[str]:
    """The tokens of a `TOKEN ID` table, in the order of their ids."""
    by_id: dict[int, str] = {}
    lines: dict[str, int] = {}
    for number, key, rest in read_keyed(path):
        # Tokens hold no white space of any kind.
        fields = (line := f"{key} {rest}".rstrip()).split()
        if len(fields) != 2 or not fields[1].isdecimal() or len(fields[1]) > 9:
            raise ArkwrightError(f"{path}:{number}: expected a token and its id, not {line!r:.60}")
        token, token_id = fields[0], int(fields[1])
        if token in lines:
            raise ArkwrightError(f"{path}:{number}: {token!r} is also on line {lines[token]}")
        if token_id in by_id:
            first = lines[by_id[token_id]]
            raise ArkwrightError(f"{path}:{number}: id {token_id} is also on line {first}")
        by_id[token_id], lines[token] = token, number
    if not by_id:
        raise ArkwrightError(f"{path}: is empty")
    for token_id in range(len(by_id)):
        if token_id not in by_id:
            raise ArkwrightError(f"{path}: id {token_id} is missing; ids run from 0 without gaps")
    return [by_id[token_id] for token_id in range(len(by_id))]


def write_units(path: Path, tokens: Sequence[str]) -> None:
    path.write_bytes("".join(f"{token} {i}\n" for i, token in enumerate(tokens)).encode())


def commonest(
    counts: Mapping[str, int], fixed: Sequence[str], min_count: int, size: int | None
) -> list[str]:
    """The tokens that fit beside the `fixed` ones, commonest first and ties in byte order."""
    taken = set(fixed)
    frequent = [t for t, count in counts.items() if count >= min_count and t not in taken]
    if not frequent:
        most = max((count for t, count in counts.items() if t not in taken), default=0)
        raise ArkwrightError(
            f"vocab.min_count is {min_count}, but this text supports 1 to {most}"
            if most
            else "there is no text to make a vocabulary from; check `fit_on`"
        )
    if size is not None and size <= len(taken):
        raise ArkwrightError(
            f"vocab.size is {size}, but this text supports "
            f"{len(taken) + 1} to {len(taken) + len(frequent)}"
        )
    frequent.sort(key=lambda token: (-counts[token], token))
    return frequent if size is None else frequent[: size - len(taken)]
