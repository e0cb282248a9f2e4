"""Choosing among a file's tiers, and finding speakers in their names."""

import re
import unicodedata
from collections.abc import Sequence

from arkwright.corpora.timed.cues import Cue, Tier
from arkwright.errors import ArkwrightError

_KIND = (
    r"(?:word|phone(?:me)?|syllable|sentence|phrase|utterance|utt|segment|text|txt|tx|ref|ft|ipu"
    r"|transcript(?:ion)?|translation|ort(?:ho(?:graphy|graphic)?)?|speech|silence|label"
    r"|annotation|default|tier ?\d*)s?"
)
_KIND_IN_NAME = re.compile(rf"^{_KIND}(?:$|[-_ .:]+)|[-_ .:]+{_KIND}$", re.IGNORECASE)
_MAX_NAMED = 20


def speaker_in(tier_name: str) -> str | None:
    """`Ann` of `Ann`, of `Ann - words` and of `tx@Ann`; nobody of `words`."""
    name = tier_name.strip()[:200]
    return (name.rpartition("@")[2] if "@" in name else _KIND_IN_NAME.sub("", name)) or None


def tiers_of(cues: list[Cue]) -> list[Tier]:
    return list(dict.fromkeys(cue.tier for cue in cues if cue.tier))


def listed(tiers: Sequence[Tier]) -> str:
    names = [f"{it.name!r}{f' (under {it.parent!r})' if it.parent else ''}" for it in tiers]
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more


class TierChoice:
    """The `tier` option, applied to each file of a source in turn."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self._patterns = {
            name: re.compile(".*".join(map(re.escape, _composed(name).split("*"))), re.DOTALL)
            for name in wanted
        }
        self._unmatched = set(wanted)
        self._seen: dict[Tier, None] = {}

    def chosen(self, path: str, cues: list[Cue], must_choose: bool = True) -> list[Cue]:
        tiers = tiers_of(cues)
        self._seen |= dict.fromkeys(tiers)
        if not self._patterns:
            if len(tiers) > 1 and must_choose:
                # Not where some are translations or phones, which would pass for speech.
                are_people = len({it.speaker for it in tiers} - {None}) == len(tiers)
                hint = '; `tier: "*"` takes each tier as a speaker' if are_people else ""
                raise ArkwrightError(
                    f"{path}: has {len(tiers)} tiers with text: {listed(tiers)}. Choose with "
                    f"`tier: NAME` on the source, or with a list of names{hint}"
                )
            return cues
        taken: set[Tier | None] = {None}
        for name, pattern in self._patterns.items():
            if matches := [tier for tier in tiers if pattern.fullmatch(_composed(tier.name))]:
                self._unmatched.discard(name)
                taken.update(matches)
        return [cue for cue in cues if cue.tier in taken]

    def check_all_were_found(self, place: str) -> None:
        if self._unmatched:
            there = f"The tiers are {listed(list(self._seen))}"
            raise ArkwrightError(
                f"{place}: `tier` names {min(self._unmatched)!r}, and no file has text on such a "
                f"tier. {there if self._seen else 'Only TextGrid and ELAN files have tiers'}"
            )


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())
