"""The one place that reads users' text files: encodings, compression, line ends and limits."""

import codecs
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from arkwright.errors import ArkwrightError
from arkwright.formats.decompression import decompress, is_damage

StrPath = str | os.PathLike[str]

MAX_LINE_LENGTH = 32 << 20
"""In characters. The longest real lines are those of `spk2utt` for a one-speaker corpus."""

MAX_IDLE_LINES = 2_000_000
"""How long a file may go on in lines that are nearly all blank or repeated, as a small compressed
one can for hours. Nothing is counted until it has this many lines, so a usual list pays nothing."""

COMMENT_MARKS = ("#", "//", "```")
"""How notes begin in tables and JSON lines. Kaldi's tables have none: a key may begin so."""

_BLOCK = 1 << 18
_MARK = "\ufeff"
_UNICODE = ("utf_8", "utf_16", "utf_32")
# Invalid bytes become a character that no valid text holds, so that their line can be named.
_INVALID = "\ud800"
codecs.register_error("arkwright.mark", lambda error: (_INVALID, error.end))
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or read xlsx as `format: table`",
    b"PAR1\x15": "a Parquet file, which `format: table` or `format: huggingface` reads",
    b"\xd0\xcf\x11\xe0": "a spreadsheet or an office document; save it as CSV or plain text",
}


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number from 1 and without its end.

    Lines end at LF, CRLF or CR, and at nothing else. The file may be compressed. It is UTF-8
    unless a byte-order mark, or failing that `encoding`, says otherwise.
    """
    idle = 0
    for first, lines in _line_blocks(path, encoding, cr_ends_line=True):
        if first > MAX_IDLE_LINES and 10 * len(set(lines)) < len(lines):
            idle += len(lines)
        if idle > MAX_IDLE_LINES:
            raise ArkwrightError(
                f"{path}:{first}: stopped reading, after more than the limit of "
                f"{MAX_IDLE_LINES:,} lines that are blank or repeat each other"
            )
        for number, line in enumerate(lines, first):
            if line and not line.isspace():
                yield number, line


def read_aligned_lines(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """As `read_lines`, for parallel text: lines end at LF or CRLF only, and blank ones are kept."""
    for first, lines in _line_blocks(path, encoding, cr_ends_line=False):
        yield from enumerate(lines, first)


def read_aligned_bytes(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, bytes]]:
    """As `read_aligned_lines`, but as UTF-8 bytes.

    A UTF-8 file is passed on unchecked, so that the caller can reject a damaged line alone.
    """
    for first, lines in _line_blocks(path, encoding, cr_ends_line=False, checked=False):
        for number, line in enumerate(lines, first):
            yield number, line.encode(errors="surrogateescape")


def read_blocks(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """The text in pieces that take no notice of lines."""
    with _open_text(path, encoding, cr_ends_line=True) as text:
        number = 1
        while block := text.read(_BLOCK):
            if _INVALID in block:
                number += block.count("\n", 0, block.index(_INVALID))
                raise _undecodable(f"{path}:{number}", text.encoding)
            yield block.lstrip(_MARK)
            number += block.count("\n")


def _line_blocks(
    path: StrPath, encoding: str | None, cr_ends_line: bool, checked: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Runs of whole lines, each with the number of its first."""
    with _open_text(path, encoding, cr_ends_line, checked) as text:
        yield from _split_blocks(path, text, cr_ends_line)


@contextmanager
def _open_text(
    path: StrPath, encoding: str | None, cr_ends_line: bool, checked: bool = True
) -> Iterator[io.TextIOWrapper]:
    try:
        with open(path, "rb") as file, decompress(file) as stream:
            encoding = _choose_encoding(path, stream.peek(5)[:5], encoding)
            errors = "arkwright.mark" if checked or encoding != "utf-8" else "surrogateescape"
            yield io.TextIOWrapper(stream, encoding, errors, None if cr_ends_line else "\n")
    except (FileNotFoundError, NotADirectoryError):
        raise ArkwrightError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise ArkwrightError(f"{path}: is a folder, where a file is needed") from None
    except PermissionError:
        raise ArkwrightError(f"{path}: no permission to read it") from None
    except UnicodeError:
        raise _undecodable(f"{path}:1", str(encoding)) from None
    except Exception as error:
        if isinstance(error, ArkwrightError) or not is_damage(error):
            raise
        problem = f"the compressed data is cut short or damaged ({error})"
        raise ArkwrightError(f"{path}: {problem}") from None


def _choose_encoding(path: StrPath, head: bytes, stated: str | None) -> str:
    from charset_normalizer.utils import identify_sig_or_bom

    for start, kind in _OTHER_FILES.items():
        if head.startswith(start):
            raise ArkwrightError(f"{path}: is {kind}")
    head = head[:4]
    # Not `from_bytes`: held to Unicode, it takes much legacy text for UTF-16.
    marked, _ = identify_sig_or_bom(head)
    try:
        name = codecs.lookup(marked if marked in _UNICODE else stated or "utf-8").name
    except LookupError:
        raise ArkwrightError(f"{path}: '{stated}' is not a known encoding") from None
    # Without a mark, UTF-16 shows by the zero bytes of its first two characters.
    is_wide = name in ("utf-8", "utf-16") and b"\0\0" in (head[::2], head[1::2])
    return json.detect_encoding(head) if is_wide else name


def _split_blocks(
    path: StrPath, text: io.TextIOWrapper, cr_ends_line: bool
) -> Iterator[tuple[int, list[str]]]:
    number = 1

    def place_of(character: str) -> str:
        return f"{path}:" + str(number + block.count("\n", 0, block.index(character)))

    while block := text.read(_BLOCK):
        if len(block) == _BLOCK:
            block += text.readline(MAX_LINE_LENGTH + 1)
        if _INVALID in block:
            raise _undecodable(place_of(_INVALID), text.encoding)
        if cr_ends_line and "\0" in block:
            place = place_of("\0")
            raise ArkwrightError(f"{place}: holds a zero byte, so it is not text or is damaged")
        *lines, last = (block.replace("\r\n", "\n") if "\r" in block else block).split("\n")
        # DOS programs end a file with Ctrl-Z.
        if last := last.lstrip(_MARK).removesuffix("\x1a"):
            lines.append(last)
        if lines and len(lines[-1]) > MAX_LINE_LENGTH:
            raise ArkwrightError(
                f"{path}:{number + len(lines) - 1}: the line is longer than the limit of "
                f"{MAX_LINE_LENGTH:,} characters"
            )
        # Files joined with `cat` have a mark at the start of each part.
        yield number, [line.lstrip(_MARK) for line in lines] if _MARK in block else lines
        number += len(lines)


def _undecodable(place: str, encoding: str) -> ArkwrightError:
    return ArkwrightError(
        f"{place}: is not valid {encoding.upper()}; save the file as UTF-8, or state its "
        "`encoding` (such as cp1252, gb18030 or shift_jis)"
    )
