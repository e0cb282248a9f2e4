"""The kinds of annotation file, and opening one."""

import logging
import os
from contextlib import suppress

from arkwright.corpora.names import split_suffix
from arkwright.corpora.source import Source
from arkwright.corpora.timed import elan, nist, subtitles, textgrid, whisper
from arkwright.corpora.timed.cues import Cue
from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import read_blocks

logger = logging.getLogger(__name__)
_WHOLE = {
    "srt": subtitles.parse,
    "vtt": subtitles.parse,
    "textgrid": textgrid.parse,
    "eaf": elan.parse,
    "json": whisper.parse,
}
_BY_LINE = {"stm": nist.parse_stm, "rttm": nist.parse_rttm, "ctm": nist.parse_ctm}
KINDS = (*_WHOLE, *_BY_LINE)
NAMING_RECORDINGS = tuple(_BY_LINE)
WITH_LOCAL_SPEAKERS = ("rttm", "json")

MAX_LENGTH = 64 << 20
"""Of a file that is read whole, in characters. A day of speech has about two million."""
# Whisper puts all its text before the segments.
_SNIFFED_LENGTH = 4 << 20


def split_name(name: str) -> tuple[str, str]:
    """`talk.en` and `srt`, also of `talk.en.SRT.gz`."""
    return split_suffix(name.removesuffix(".gz"))


def is_annotation(source: Source, path: str) -> bool:
    kind = split_name(os.path.basename(path))[1]
    if kind != "json" or path.endswith(".info.json"):
        return kind in KINDS and kind != "json"
    source.watch(path)
    beginning = ""
    with suppress(ArkwrightError):
        # Only ASCII is looked for, and this encoding never fails.
        for block in read_blocks(path, "latin-1"):
            beginning += block
            if whisper.is_transcript(beginning) or len(beginning) > _SNIFFED_LENGTH:
                break
    return whisper.is_transcript(beginning)


class AnnotationFiles:
    def __init__(self, source: Source, is_quiet: bool = False) -> None:
        self._source = source
        self._has_warned = is_quiet

    def cues(self, path: str) -> list[Cue]:
        """A fault of the whole file is raised."""
        kind = split_name(os.path.basename(path))[1]
        self._source.watch(path)
        if kind in _BY_LINE:
            return _BY_LINE[kind](path, self._source.lines(path))
        if kind == "textgrid" and (content := _binary(path)):
            return textgrid.parse_binary(path, content)
        return _WHOLE[kind](path, self._text(path, kind))

    def recordings_named(self, path: str) -> list[str]:
        kind = split_name(os.path.basename(path))[1]
        return nist.recordings_named(self._source.lines(path), is_rttm=kind == "rttm")

    def media(self, path: str) -> list[elan.Medium]:
        self._source.watch(path)
        return elan.media(path, self._text(path, "eaf"))

    def _text(self, path: str, kind: str) -> str:
        """Such files are gathered from many places, so `encoding` is for those that need it."""
        stated = self._source.options.encoding
        try:
            text = _read(path, None)
        except ArkwrightError:
            if not stated and kind != "textgrid":
                raise
            text = _read(path, stated or "latin-1")
            if not stated and not self._has_warned:
                self._has_warned = True
                logger.warning(
                    f"{path}: is not UTF-8, so it and any like it are read as Latin-1, as Praat "
                    "does. If that is wrong, state the source's `encoding`."
                )
            return text
        # Some encodings spell all their characters in ASCII's bytes.
        return _read(path, stated) if stated and text.isascii() else text


def _read(path: str, encoding: str | None) -> str:
    blocks, length = [], 0
    for block in read_blocks(path, encoding):
        blocks.append(block)
        if (length := length + len(block)) > MAX_LENGTH:
            raise ArkwrightError(f"{path}: is longer than the limit of {MAX_LENGTH:,} characters")
    text = "".join(blocks)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ArkwrightError(f"{path}:{line}: holds a zero byte, so it is not text or is damaged")
    # Files joined with `cat` have a mark before each part, and DOS ends one with Ctrl-Z.
    return text.replace("\ufeff", "").removesuffix("\x1a")


def _binary(path: str) -> bytes | None:
    # What keeps the file from opening is reported when it is read as text.
    with suppress(OSError), open(path, "rb") as file:
        if file.read(len(textgrid.BINARY_MARK)) == textgrid.BINARY_MARK:
            if len(rest := file.read(MAX_LENGTH + 1)) > MAX_LENGTH:
                raise ArkwrightError(f"{path}: is longer than the limit of {MAX_LENGTH:,} bytes")
            return textgrid.BINARY_MARK + rest
    return None
