"""Praat's TextGrid. Its long, short and binary forms hold the same values in the same order."""

import re
import struct
from collections.abc import Iterator

from arkwright.corpora.timed.cues import Cue, Tier
from arkwright.corpora.timed.markup import set_label
from arkwright.corpora.timed.tiers import speaker_in
from arkwright.errors import ArkwrightError

BINARY_MARK = b"ooBinaryFile\x08TextGrid"
# The last two branches pass over comments, and over names such as `intervals [3]:`.
_TOKEN = re.compile(
    r'"(?P<text>(?:[^"]|"")*+)"'
    r"|(?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?)(?![^\s!])"
    r"|<(?P<flag>exists|absent)>"
    r'|!.*|\[[ \d]*+\]|[^\s"=\[]+'
)


def parse(path: str, text: str) -> list[Cue]:
    values = _Text(path, text)
    if not re.match(r'\s*(File type\s*=\s*)?"ooTextFile', text) or values.kind() != "TextGrid":
        raise ArkwrightError(f'{path}:1: does not begin with "ooTextFile" and "TextGrid"')
    return list(_cues(values))


def parse_binary(path: str, content: bytes) -> list[Cue]:
    return list(_cues(_Binary(path, content)))


def _cues(values: "_Text | _Binary") -> Iterator[Cue]:
    values.time(), values.time()
    for _ in range(values.count() if values.exists() else 0):
        kind = values.tier_class()
        if kind not in ("IntervalTier", "TextTier"):
            raise ArkwrightError(f"{values.place}: {kind!r:.60} is not a class of tier")
        name = values.text()
        tier = Tier(name, speaker_in(name))
        values.time(), values.time()
        for _ in range(values.count()):
            start, place = values.time(), values.place
            end = values.time() if kind == "IntervalTier" else None
            # Points have no length, and empty intervals are the gaps between cues.
            if (label := values.text()).strip() and end is not None:
                yield set_label(Cue(place, start, end, speaker=tier.speaker, tier=tier), label)
    values.finish()


class _Text:
    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text
        self._tokens = (it for it in _TOKEN.finditer(text) if it.lastgroup)
        self._line, self._position = 1, 0

    @property
    def place(self) -> str:
        return f"{self._path}:{self._line}"

    def kind(self) -> str:
        """Old versions of Praat leave out the quotes of a short file's class."""
        self.text()
        return "TextGrid" if re.match(r".*\s+TextGrid\s", self._text[:80]) else self.text()

    def time(self) -> float:
        return float(self._take("number"))

    def count(self) -> int:
        if not (count := self.time()).is_integer() or count < 0:
            raise ArkwrightError(f"{self.place}: {count:g} is not a count")
        return int(count)

    def exists(self) -> bool:
        return self._take("flag") == "exists"

    def text(self) -> str:
        return self._take("text").replace('""', '"')

    tier_class = text

    def finish(self) -> None:
        if self._next():
            raise ArkwrightError(f"{self.place}: there is more here than a `size` above states")

    def _take(self, kind: str) -> str:
        if not (token := self._next()):
            raise ArkwrightError(f"{self.place}: the file ends before all that a `size` states")
        if token.lastgroup != kind:
            wanted = {"text": "text in quotes", "number": "a number", "flag": "<exists>"}[kind]
            raise ArkwrightError(
                f"{self.place}: found {token[0]!r:.60} where {wanted} belongs. Just before it, a "
                "`size` may be wrong, a number may have a comma, or a quote may not be doubled"
            )
        return token[kind]

    def _next(self) -> re.Match[str] | None:
        if token := next(self._tokens, None):
            self._line += self._text.count("\n", self._position, token.start())
            self._position = token.start()
        return token


class _Binary:
    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._content = path, content
        self._position, self._texts = len(BINARY_MARK), 0

    @property
    def place(self) -> str:
        """Tiers and their items count alike."""
        return f"{self._path}#{self._texts + 1}"

    def time(self) -> float:
        return float(struct.unpack(">d", self._take(8))[0])

    def count(self, size: int = 4) -> int:
        return int.from_bytes(self._take(size), "big")

    def exists(self) -> bool:
        return self.count(1) != 0

    def tier_class(self) -> str:
        return self._take(self.count(1)).decode("latin-1")

    def text(self) -> str:
        if (length := self.count(2)) != 0xFFFF:
            text = self._take(length).decode("latin-1")
        else:
            # The length counts characters, of which some take two units of UTF-16.
            units = bytearray()
            for _ in range(self.count(2)):
                units += self._take(2)
                units += self._take(2) if 0xD8 <= units[-2] <= 0xDB else b""
            try:
                text = units.decode("utf-16-be")
            except UnicodeError:
                raise ArkwrightError(f"{self.place}: the text is damaged") from None
        self._texts += 1
        return text

    def finish(self) -> None:
        if self._position < len(self._content):
            raise ArkwrightError(f"{self.place}: there is more here than the file's counts state")

    def _take(self, size: int) -> bytes:
        start, self._position = self._position, self._position + size
        if self._position > len(self._content):
            raise ArkwrightError(f"{self.place}: the file is cut short")
        return self._content[start : self._position]
