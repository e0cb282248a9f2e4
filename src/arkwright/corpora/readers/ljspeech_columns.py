"""What the cells after the id are, in a `metadata.csv` that has three to a line."""

import logging
import re
import unicodedata
from statistics import fmean

from arkwright.errors import ArkwrightError

logger = logging.getLogger(__name__)
NORMALIZED = ["key", "", "text"]
ORIGINAL = ["key", "text", ""]
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*(?:e[-+]?\d+)? ?(?:m?s)?")
_ADVICE = (
    "Name the cells, as in `columns: [key, speaker, text]` or `columns: [key, text, speaker]`; "
    "`columns: {text: original}` takes the second and `{text: normalized}` the third"
)


def guess_columns(path: str, rows: list[list[str]]) -> list[str]:
    """`rows` are a sample of the file's. A cell named "" is left out."""
    from rapidfuzz import fuzz, utils

    pairs = [(row[1], row[2]) for row in rows if len(row) == 3 and row[1]]
    alike = sum(fuzz.ratio(*pair, processor=utils.default_process) >= 60 for pair in pairs)
    if not pairs or 2 * alike >= len(pairs) or rows[0][0].startswith("LJ0"):
        return NORMALIZED
    second, third = zip(*pairs, strict=True)
    if _are_labels(third):
        if _are_numbers(second) and not _are_numbers(third):
            return _warn(path, NORMALIZED, second[0])
        if _are_labels(second) and (_are_numbers(second) or not _are_numbers(third)):
            raise ArkwrightError(
                f"{path}: cannot tell whether {second[0]!r:.60} or {third[0]!r:.60} is the "
                f"transcript. {_ADVICE}"
            )
        return _warn(path, ORIGINAL, third[0])
    # Numbers may be durations, or what the third cell spells out.
    is_id = all(cell.isdigit() for cell in second) and _are_few(second)
    if _are_labels(second) and (is_id or not _are_numbers(second)):
        logger.warning(f"{path}: is read as ID|SPEAKER|TEXT, with speakers like {second[0]!r:.60}.")
        return ["key", "speaker", "text"]
    return _warn(path, NORMALIZED, second[0])


def _warn(path: str, columns: list[str], left_out: str) -> list[str]:
    taken = "third" if columns is NORMALIZED else "second"
    logger.warning(
        f"{path}: the {taken} cell is taken as the transcript, and cells like {left_out!r:.60} "
        f"are left out. {_ADVICE}."
    )
    return columns


def _are_labels(cells: tuple[str, ...]) -> bool:
    words = fmean(map(_count_words, cells))
    return _are_numbers(cells) or words < 1.1 or (words < 3 and _are_few(cells))


def _are_numbers(cells: tuple[str, ...]) -> bool:
    return fmean(_NUMBER.fullmatch(cell) is not None for cell in cells) >= 0.9


def _are_few(cells: tuple[str, ...]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _count_words(cell: str) -> float:
    """Scripts without case may have no spaces either; three of their letters count as a word."""
    return max(len(cell.split()), sum(unicodedata.category(it) == "Lo" for it in cell) / 3)
