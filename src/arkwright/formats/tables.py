"""Kaldi-style tables: a key, spaces or tabs, then the rest of the line."""

from collections.abc import Collection, Iterable, Iterator

from arkwright.errors import ArkwrightError
from arkwright.formats.textfile import StrPath, read_lines


def read_keyed(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, str, str]]:
    """The line number, key and rest of each line. The rest may be empty; keys may repeat."""
    for number, line in read_lines(path, encoding):
        # Not str.split: that also cuts at Unicode separators.
        line = line.strip(" \t")
        key, _, rest = line.partition(" ")
        if "\t" in key:
            key, _, rest = line.partition("\t")
        yield number, key, rest.lstrip(" \t")


def load_keyed(path: StrPath, encoding: str | None = None) -> dict[str, str]:
    """The rest of each line by key, in file order. A repeated key is an error."""
    table: dict[str, str] = {}
    for number, key, rest in read_keyed(path, encoding):
        if key in table:
            # Reading again costs less than keeping a million line numbers.
            first = next((n for n, other, _ in read_keyed(path, encoding) if other == key), "?")
            raise duplicate_key(key, f"{path}:{first}", f"{path}:{number}")
        table[key] = rest
    return table


class KeyedInStep:
    """A table that is read only as far as it is asked: one in the asker's order takes no memory."""

    def __init__(self, path: StrPath | None, encoding: str | None = None) -> None:
        self._path, self._encoding = path, encoding
        self._lines = read_keyed(path, encoding) if path else iter(())
        self._passed: dict[str, str] = {}

    def has_values(self) -> bool:
        """Ask before any is taken."""
        return any(self._pass(key, rest) for _, key, rest in self._lines)

    def refuse_repeats(self) -> None:
        """For an asker that may want a key twice, and would then be given each of its lines."""
        keys: set[str] = set()
        for _, key, _ in read_keyed(self._path, self._encoding) if self._path else ():
            if key in keys:
                self._check_once([key])
            keys.add(key)

    def pop(self, wanted: str) -> str | None:
        if wanted in self._passed:
            return self._passed.pop(wanted)
        for _, key, rest in self._lines:
            if key == wanted:
                return rest
            self._pass(key, rest)
        return None

    def rest(self) -> set[str]:
        """The keys that nobody asked for. A repeated key is an error, by now at the latest."""
        for _, key, rest in self._lines:
            self._pass(key, rest)
        self._check_once(self._passed)
        return set(self._passed)

    def _pass(self, key: str, rest: str) -> str:
        if key in self._passed:
            self._check_once([key])
        self._passed[key] = rest
        return rest

    def _check_once(self, keys: Collection[str]) -> None:
        lines: dict[str, int] = {}
        for number, key, _ in read_keyed(self._path, self._encoding) if self._path and keys else ():
            if key in keys and lines.setdefault(key, number) != number:
                raise duplicate_key(key, f"{self._path}:{lines[key]}", f"{self._path}:{number}")


def speakers_by_utterance(path: StrPath, pairs: Iterable[tuple[int, str, str]]) -> dict[str, str]:
    """From each line number, utterance and speaker of an `utt2spk` or a `spk2utt`."""
    speakers: dict[str, str] = {}
    for number, key, speaker in pairs:
        if (first := speakers.setdefault(key, speaker)) != speaker:
            raise ArkwrightError(
                f"{path}:{number}: the utterance {key} is given to both {first} and {speaker}"
            )
    return speakers


def split_offset(value: str) -> tuple[str, int]:
    """The parts of `PATH:OFFSET`. Anything else is a path, at the offset 0."""
    path, _, digits = value.rpartition(":")
    is_offset = path and digits.isascii() and digits.isdigit() and len(digits) <= 18
    return (path, int(digits)) if is_offset else (value, 0)


def duplicate_key(key: str, first: str, second: str) -> ArkwrightError:
    return ArkwrightError(f"{second}: the key {key!r} is already used at {first}")
