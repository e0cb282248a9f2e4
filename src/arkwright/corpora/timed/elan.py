"""ELAN's EAF, read with Expat, which fetches nothing and gives line numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from arkwright.corpora.timed.cues import Cue, Dropped, Tier
from arkwright.corpora.timed.markup import run_together, set_label
from arkwright.corpora.timed.tiers import speaker_in
from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason

_MAX_HOPS = 64


class Medium(NamedTuple):
    paths: list[str]
    """Where the file was, from the EAF's folder and then on its author's machine."""
    origin: float
    """The time in it, in seconds, that the annotations count from."""


@dataclass(slots=True, eq=False)
class _Annotation:
    line: int
    tier: str
    attributes: dict[str, str]
    text: list[str] = field(default_factory=list)


def parse(path: str, text: str) -> list[Cue]:
    document = _Document(path, text)
    with_text = (
        tier for tier, own in document.tiers.items() if any("".join(it.text).strip() for it in own)
    )
    return [cue for tier in with_text for cue in document.cues(tier)]


def media(path: str, text: str) -> list[Medium]:
    """The files that it was made for, audio before video."""
    found = []
    for it in sorted(_Document(path, text).media, key=lambda it: "audio" not in it["MIME_TYPE"]):
        urls = filter(None, (it.get("RELATIVE_MEDIA_URL"), it.get("MEDIA_URL")))
        paths = [url.removeprefix("file:").removeprefix("//").replace("\\", "/") for url in urls]
        # ELAN writes a space as it is, and other tools as %20.
        paths = [spelt for path in paths for spelt in dict.fromkeys((path, unquote(path)))]
        paths = [path for path in paths if "\0" not in path]
        found.append(Medium(paths, _seconds(it.get("TIME_ORIGIN") or "0")))
    return found


def _seconds(milliseconds: str | None) -> float:
    try:
        return float(milliseconds or "nan") / 1000
    except ValueError:
        return math.nan


class _Document:
    def __init__(self, path: str, text: str) -> None:
        self.media: list[dict[str, str]] = []
        self.tiers: dict[str, list[_Annotation]] = {}
        self._path = path
        self._slots: dict[str, float] = {}
        self._about: dict[str, dict[str, str]] = {}
        self._by_id: dict[str, _Annotation] = {}
        self._tier = ""
        self._open: _Annotation | None = None
        self._in_value = self._has_root = False
        parser = self._parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.StartDoctypeDeclHandler = self._doctype
        # XML allows nothing before its declaration.
        xml = text.lstrip()
        self._lines_before = text.count("\n", 0, len(text) - len(xml))
        try:
            parser.Parse(xml, True)
        except expat.ExpatError as error:
            raise self._error(f"is not valid XML: {expat.ErrorString(error.code)}") from None

    @property
    def _line(self) -> int:
        return self._lines_before + self._parser.CurrentLineNumber

    def cues(self, name: str) -> Iterator[Cue]:
        """Annotations that have no times of their own are one cue with those that share theirs."""
        tier = Tier(name, self._speaker(name), self._about.get(name, {}).get("PARENT_REF"))
        parts: dict[_Annotation, list[tuple[list[int], _Annotation]]] = {}
        ranks: dict[_Annotation, int] = {}
        for it in self.tiers[name]:
            if way := self._way_to_times(it):
                order = [self._rank(step, ranks) for step in reversed(way)]
                parts.setdefault(way[-1], []).append((order, it))
            else:
                fault = Dropped(Reason.BAD_ENTRY, "it refers to no annotation that has times")
                yield Cue(f"{self._path}:{it.line}", dropped=fault, tier=tier)
        for run in self._runs(list(parts)):
            own = [it for root in run for _, it in sorted(parts[root], key=lambda it: it[0])]
            start, end = self._time(run[0], 1), self._time(run[-1], 2)
            cue = Cue(f"{self._path}:{own[0].line}", start, end, None, tier.speaker, tier=tier)
            if not (label := run_together("".join(it.text) for it in own)):
                # No pause: it may hold speech that nobody has written down yet.
                cue.dropped = Dropped(Reason.NO_SPEECH, "the annotation is empty")
            yield set_label(cue, label)

    def _runs(self, aligned: list[_Annotation]) -> Iterator[list[_Annotation]]:
        """Those that meet at slots without a time, as the parts of a subdivision may."""
        untimed = (it for it in aligned if math.isnan(self._time(it, 1)))
        waiting = {it.attributes["TIME_SLOT_REF1"]: it for it in untimed}
        left = dict.fromkeys(aligned)
        for first in sorted(aligned, key=lambda it: math.isnan(self._time(it, 1))):
            run, following = [], first
            while following in left:
                del left[following]
                run.append(following)
                following = waiting.get(following.attributes.get("TIME_SLOT_REF2", ""), first)
            if run:
                yield run

    def _time(self, annotation: _Annotation, edge: int) -> float:
        return self._slots.get(annotation.attributes.get(f"TIME_SLOT_REF{edge}", ""), math.nan)

    def _way_to_times(self, annotation: _Annotation) -> list[_Annotation] | None:
        way = [annotation]
        while "TIME_SLOT_REF1" not in way[-1].attributes:
            parent = self._by_id.get(way[-1].attributes.get("ANNOTATION_REF", ""))
            if parent is None or len(way) > _MAX_HOPS:
                return None
            way.append(parent)
        return way

    def _rank(self, annotation: _Annotation, ranks: dict[_Annotation, int]) -> int:
        """How many siblings come before it."""
        unranked: dict[_Annotation, None] = {}
        step: _Annotation | None = annotation
        while step and step not in ranks and step not in unranked:
            unranked[step] = None
            step = self._by_id.get(step.attributes.get("PREVIOUS_ANNOTATION", ""))
        first = ranks[step] + 1 if step in ranks else 0
        ranks.update((it, rank) for rank, it in enumerate(reversed(unranked), first))
        return ranks[annotation]

    def _speaker(self, tier: str) -> str | None:
        for _ in range(_MAX_HOPS):
            about = self._about.get(tier, {})
            if participant := about.get("PARTICIPANT", "").strip():
                return participant
            if about.get("PARENT_REF") not in self._about:
                break
            tier = about["PARENT_REF"]
        return speaker_in(tier)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._has_root and name != "ANNOTATION_DOCUMENT":
            raise self._error(f"is not an ELAN file: it begins with <{name:.60}>")
        self._has_root = True
        if name == "TIME_SLOT":
            self._slots[attributes.get("TIME_SLOT_ID", "?")] = _seconds(
                attributes.get("TIME_VALUE")
            )
        elif name in ("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
            self._open = _Annotation(self._line, self._tier, attributes)
            self._by_id[attributes.get("ANNOTATION_ID", "?")] = self._open
            self.tiers.setdefault(self._tier, []).append(self._open)
        elif name == "ANNOTATION_VALUE":
            self._in_value = True
        elif name == "TIER":
            self._tier = attributes.get("TIER_ID", "")
            self._about[self._tier] = attributes
        elif name == "MEDIA_DESCRIPTOR":
            self.media.append({"MIME_TYPE": "", **attributes})
        elif name == "HEADER" and attributes.get("TIME_UNITS", "milliseconds") != "milliseconds":
            raise self._error("its TIME_UNITS are not milliseconds")

    def _end(self, name: str) -> None:
        self._in_value &= name != "ANNOTATION_VALUE"

    def _characters(self, text: str) -> None:
        if self._in_value and self._open:
            self._open.text.append(text)

    def _doctype(self, *_: object) -> None:
        # Entities can be declared nowhere else.
        raise self._error("has a DOCTYPE, which ELAN never writes; remove it")

    def _error(self, problem: str) -> ArkwrightError:
        return ArkwrightError(f"{self._path}:{self._line}: {problem}")
