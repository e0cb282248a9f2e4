"""Which members of a shard make one sample.

WeNet ends a key at a name's last dot, as in `sp0.9-u1.wav`, and WebDataset at its first, as in
`u1.audio.wav`. Names that agree up to the first dot are a family, and are judged together.
"""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

_MAX_FAMILY = 32
"""More names than any one sample has. It bounds what a stream must hold back."""
_WORDS = re.compile(r"[^\W\d]+(?:[.-][^\W\d]+)*")


class Member(NamedTuple):
    name: str
    offset: int
    size: int
    is_link: bool
    data: bytes | None = None
    """Only from a stream, which cannot go back for it."""


Group = dict[str, Member]
"""The members of one sample, by what follows its key: `wav`, or `audio.wav`."""


def short_key(stem: str) -> str:
    """The stem up to the first dot of its last part."""
    dot = stem.find(".", stem.rfind("/") + 1)
    return stem if dot < 0 else stem[:dot]


class Family:
    __slots__ = ("_audio_suffixes", "_is_wenet", "groups", "key")

    def __init__(self, key: str, audio_suffixes: Container[str]) -> None:
        self.key = key
        self.groups: dict[str, Group] = {}
        """By stem, cut at the last dot."""
        self._audio_suffixes = audio_suffixes
        self._is_wenet = False

    def is_wenet(self) -> bool:
        """Whether the dots belong to the keys, whatever members may follow."""
        self._is_wenet = (
            self._is_wenet
            or len(self.groups) > _MAX_FAMILY
            or any(
                len(group) > 1 and self._name(stem) not in ("", "audio") and self._has_audio(group)
                for stem, group in self.groups.items()
            )
        )
        return self._is_wenet

    def take(self) -> Iterator[tuple[str, Group]]:
        """Hand out the samples so far, each with its key."""
        groups = self.groups
        if (len(groups) > 1 or self.key not in groups) and self._is_one_sample():
            joined = {
                f"{stem}.{suffix}"[len(self.key) + 1 :]: member
                for stem, group in groups.items()
                for suffix, member in group.items()
            }
            groups = {self.key: joined}
        self.groups = {}
        return iter(groups.items())

    def _is_one_sample(self) -> bool:
        if self.is_wenet():
            return False
        named = {self._name(stem): group for stem, group in self.groups.items()}
        heard = [name for name, group in named.items() if self._has_audio(group)]
        if heard == ["audio"]:
            # `KEY.audio.wav` with `KEY.audio.txt` is also how WeNet writes the key `KEY.audio`.
            return len(named) > 1 or len(named["audio"]) == 1
        if len(heard) in (0, len(named)):
            return False
        if len(heard) > 1 and not all(name[:1].isalpha() for name in heard):
            return False
        # A transcript under a numbered name is that of another key, which lacks its audio.
        return all(
            not name or _WORDS.fullmatch(name) or not group.keys() & {"txt", "json"}
            for name, group in named.items()
            if name not in heard
        )

    def _name(self, stem: str) -> str:
        return stem[len(self.key) + 1 :].lower()

    def _has_audio(self, group: Group) -> bool:
        return any(suffix.lower() in self._audio_suffixes for suffix in group)
