"""What the evaluation splits share with the training splits."""

import json
import logging
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arkwright.errors import ArkwrightError
from arkwright.speech.gather.rows import read_originals
from arkwright.store.facts import Leakage, Overlap
from arkwright.store.job import Job

logger = logging.getLogger(__name__)
_EXAMPLES = 3
_SHORT = reprlib.Repr()
_SHORT.maxstring = 44
COMPARED = {
    "keys": "original_key",
    "speakers": "original_speaker",
    "sentences": "text",
    "audio": "audio_hash",
}


@dataclass(frozen=True)
class LeakageSettings:
    fail_on: list[str]


def check_leakage(
    job: Job[LeakageSettings], training: list[Path], evaluation: list[Path], path: Path
) -> None:
    found = [it for kind in COMPARED if evaluation for it in _shared(kind, training, evaluation)]
    found.sort(key=lambda it: (it["split"], it["training"], it["kind"]))
    errors = []
    for overlap in found:
        what = "identical audio" if overlap["kind"] == "audio" else overlap["kind"]
        listed = ", ".join(map(_SHORT.repr, overlap["examples"]))
        message = (
            f"Splits {overlap['split']} and {overlap['training']} share {what}: "
            f"{overlap['count']:,}, such as {listed}."
        )
        if overlap["kind"] in job.settings.fail_on:
            errors.append(message)
        else:
            logger.warning(message)
    if errors:
        raise ArkwrightError("\n".join([*errors, "leakage.fail_on makes that an error."]))
    job.write(path, json.dumps(found))
    job.record.facts = Leakage(shared=found)


def _shared(kind: str, training: list[Path], evaluation: list[Path]) -> Iterator[Overlap]:
    """Training splits are only streamed."""
    held = {manifest.parent.name: dict(_identities(manifest, kind)) for manifest in evaluation}
    wanted = {identity for identities in held.values() for identity in identities}
    for manifest in training:
        seen = wanted.intersection(identity for identity, _ in _identities(manifest, kind))
        for split, identities in held.items():
            if shown := sorted(identities[identity] for identity in seen & identities.keys()):
                yield Overlap(
                    split=split,
                    training=manifest.parent.name,
                    kind=kind,
                    count=len(shown),
                    examples=shown[:_EXAMPLES],
                )


def _identities(manifest: Path, kind: str) -> Iterator[tuple[str, str]]:
    """What is compared, and how to show it."""
    if kind == "audio":
        yield from read_originals(manifest, COMPARED[kind], "original_key")
        return
    for (value,) in read_originals(manifest, COMPARED[kind]):
        if value is not None:
            yield (value.casefold() if kind == "sentences" else value,) * 2
