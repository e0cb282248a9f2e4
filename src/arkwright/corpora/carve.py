"""Dividing one source among splits, so that no speaker is in two of them.

A speaker's lot is drawn from the seed and the speaker's name alone. While the seed and the requests
stay the same, adding data has these effects and no others:

- A speaker in a `share` split stays there, and no other existing speaker enters it.
- An `hours` split may hand speakers on to a later `hours` split or to the rest, as it fills sooner.
  No speaker of the rest enters it.
- The exception is a split that was, or would become, empty: the speaker given to it may change.
"""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple

from arkwright.corpora.fetch.urls import identity, is_http, public
from arkwright.corpora.options import Carve, CarveSize, SourceOptions
from arkwright.corpora.utterance import WHOLE_RECORDING, Entry, Utterance
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.hashing import stable_hash


class Carved(NamedTuple):
    splits: dict[str, list[Entry]]
    """The entries of each split, in the order of the source."""
    left_over: list[Entry]
    """Those that no split asked for; none if a split takes the rest."""


class Listing(NamedTuple):
    """A source as one split lists it."""

    split: str
    number: int
    options: SourceOptions


def group_by_corpus(listings: Iterable[Listing]) -> list[list[Listing]]:
    """The listings that carve, by what they carve from. Raises a ConfigError if they conflict."""
    groups: dict[tuple[str | None, ...], list[Listing]] = {}
    for listing in listings:
        options = listing.options
        if options.carve is not None:
            places = (it and _however_spelt(it) for it in (options.archive, options.path))
            groups.setdefault((options.format, options.split, options.subset, *places), []).append(
                listing
            )
    for group in groups.values():
        requests = {split: options.carve for split, _, options in group if options.carve}
        place = public(group[0].options.archive or group[0].options.path or "")
        if len(requests) < len(group):
            raise ConfigError(f"A split carves from {place} twice")
        first, *others = (
            one.options.model_dump(exclude={"carve", "path", "archive"}) for one in group
        )
        if differing := [key for key in first if any(other[key] != first[key] for other in others)]:
            raise ConfigError(
                f"The splits {', '.join(requests)} carve from {place}, so they must read it "
                f"alike, but they differ in {', '.join(differing)}"
            )
        check_requests(requests)
    return list(groups.values())


def _however_spelt(place: str) -> str:
    return identity(place) if is_http(place) else os.path.realpath(place)


def check_requests(requests: Mapping[str, Carve]) -> None:
    """Raise a ConfigError if the splits that share a source cannot all have what they ask."""
    rest = [name for name, request in requests.items() if request == "rest"]
    if len(rest) > 1:
        raise ConfigError(f"Only one split can take the rest of a source, not {' and '.join(rest)}")
    shares = _sizes(requests, "share")
    total = round(sum(shares.values()), 9)
    if total > 1 or (total == 1 and len(shares) < len(requests)):
        raise ConfigError(
            f"The shares that {', '.join(shares)} carve from one source add up to {total:g}"
            + ("" if total > 1 else ", which leaves nothing for the other splits")
        )


def carve(
    entries: Iterable[Entry],
    requests: Mapping[str, Carve],
    seed: int,
    seconds: Callable[[Utterance], float],
) -> Carved:
    """Give each entry to exactly one split, or leave it over.

    `requests` has the `carve` option of each split that lists the source. `seconds` is called only
    for the speakers that an `hours` split draws; for faulty audio it should give 0.
    """
    check_requests(requests)
    entries = list(entries)
    groups: dict[str, list[Utterance]] = {}
    for entry in entries:
        if isinstance(entry, Utterance):
            groups.setdefault(_group(entry), []).append(entry)
    if 0 < len(groups) < len(requests):
        raise ArkwrightError(
            f"{entries[0].source}: this source has only {len(groups)} speaker(s), too few for "
            f"{', '.join(requests)} to have their own. List separate sources instead of `carve`"
        )
    rest = next((name for name, request in requests.items() if request == "rest"), None)
    owners = _draw_owners(groups, requests, rest, seed, seconds)

    # A reject names no speaker. It goes with an utterance drawn by its key, so that each split
    # gets its part of the source's faults.
    names = sorted(groups)
    bounds = list(accumulate(len(groups[name]) for name in names))
    carved = Carved({name: [] for name in requests}, [])
    for entry in entries:
        if isinstance(entry, Utterance):
            owner = owners[_group(entry)]
        elif bounds:
            owner = owners[names[bisect_right(bounds, stable_hash(seed, entry.key) % bounds[-1])]]
        else:
            owner = rest or min(requests)
        (carved.left_over if owner is None else carved.splits[owner]).append(entry)
    return carved


def _group(utterance: Utterance) -> str:
    """The speaker; without one, the recording, whose segments may well have the same voice."""
    if utterance.speaker is not None:
        return utterance.speaker
    if utterance.span == WHOLE_RECORDING:
        return utterance.key
    # Not the whole path, which changes when the corpus is moved.
    audio = utterance.audio
    name = audio.location if audio.is_command else os.path.basename(audio.location)
    return f"{name}:{audio.offset}"


def _sizes(requests: Mapping[str, Carve], unit: str) -> dict[str, float]:
    """By name, so that the order of splits in the configuration does not matter."""
    return {
        name: getattr(request, unit)
        for name, request in sorted(requests.items())
        if isinstance(request, CarveSize) and getattr(request, unit)
    }


def _draw_owners(
    groups: dict[str, list[Utterance]],
    requests: Mapping[str, Carve],
    rest: str | None,
    seed: int,
    seconds: Callable[[Utterance], float],
) -> dict[str, str | None]:
    """The split of each group: first by shares, then by hours from the rest."""
    shares = _sizes(requests, "share")
    takers = [*shares, rest]
    bounds = [round(total, 9) * 2**64 for total in accumulate(shares.values())]
    owners = {it: takers[bisect_right(bounds, stable_hash(seed, "share", it))] for it in groups}
    for name, hours in _sizes(requests, "hours").items():
        taken = 0.0
        for group in _ranked(name, [group for group in groups if owners[group] == rest], seed):
            owners[group] = name
            if (taken := taken + sum(map(seconds, groups[group]))) >= 3600 * hours:
                break
        if groups and taken < 3600 * hours:
            raise ArkwrightError(
                f"The split {name} is to carve {hours:g} hours from a source that has only "
                f"{taken / 3600:.3g} to give (it begins at {next(iter(groups.values()))[0].source})"
            )
    for name in sorted(requests):
        held = Counter(owners.values())
        if held and name not in held:  # It would be empty, so it gets one from another.
            donors = [owner for owner in held if owner is None or held[owner] > 1]
            donor = max(donors, key=lambda owner: (owner == rest, held[owner], owner))
            owners[_ranked(name, [it for it in groups if owners[it] == donor], seed)[0]] = name
    return owners


def _ranked(name: str, groups: list[str], seed: int) -> list[str]:
    return sorted(groups, key=lambda group: (stable_hash(seed, "rank", name, group), group))
