"""Planning a split: join its sources' plans, and check their keys."""

import json
from collections.abc import Iterator
from pathlib import Path

from arkwright.errors import ArkwrightError
from arkwright.reasons import Reason
from arkwright.speech.plan.files import (
    Plan,
    as_plan,
    perturbed,
    read_keys,
    read_part,
    read_rejected,
)


def read_portions(split: str, sources: list[Path]) -> list[Plan]:
    """What the split takes from each source."""
    return [as_plan(json.loads(path.read_bytes())[split]) for path in sources]


def join(root: Path, split: str, portions: list[Plan]) -> Plan:
    joined = Plan(
        sum(portion.entries for portion in portions),
        portions[0].speeds,
        [chunk for portion in portions for chunk in portion.chunks],
        [part for portion in portions for part in portion.rejects],
        timelines=[part for portion in portions for part in portion.timelines],
    )
    if len(portions) > 1 or joined.speeds != [1]:  # a reader has checked its own keys
        _check_keys(root, split, portions)
    return joined


def _check_keys(root: Path, split: str, portions: list[Plan]) -> None:
    def all_places() -> Iterator[tuple[str, str]]:
        return (pair for portion in portions for pair in _utterances(root, portion))

    def place_of(wanted: str) -> str:
        """Reading again costs less than keeping millions of places."""
        return next(place for key, place in all_places() if key == wanted)

    keys: set[str] = set()
    for key, place in all_places():
        if key in keys:
            raise _repeated_key(split, key, place_of(key), place)
        keys.add(key)
    # Or a key would be both in the outputs and among the rejects. A bad entry's may be a stand-in.
    for reject in read_rejected(root, [portion.rejects[0] for portion in portions]):
        if reject.reason != Reason.BAD_ENTRY and reject.key in keys:
            raise _repeated_key(split, reject.key, place_of(reject.key), reject.source)
    for prefix in sorted({perturbed("", speed) for speed in portions[0].speeds} - {""}):
        copies = (key for key in keys if key.startswith(prefix) and key[len(prefix) :] in keys)
        if key := min(copies, default=""):
            raise ArkwrightError(
                f"Split {split} has the key {key} at {place_of(key)}, and speed_perturb would "
                f"make it again from {place_of(key.removeprefix(prefix))}. Remove speed_perturb, "
                "or the copies that the source already has."
            )


def _utterances(root: Path, portion: Plan) -> Iterator[tuple[str, str]]:
    """The key and place of all that was read as an utterance."""
    for chunk in portion.chunks:
        yield from zip(read_keys(root, chunk.audio), read_part(root, chunk.sources), strict=True)
    yield from ((it.key, it.source) for it in read_rejected(root, portion.rejects[1:]))


def _repeated_key(split: str, key: str, first: str, second: str) -> ArkwrightError:
    return ArkwrightError(
        f"Split {split} has the key {key} twice: at {first} and at {second}. "
        "If these are different sources, give one of them a `prefix`."
    )
