"""A loader's features against those of the project that its lists come from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from arkwright.corpora.fetch.objects import read_whole
from arkwright.corpora.fetch.urls import below, public
from arkwright.errors import ArkwrightError
from arkwright.features.options import FeatureOptions
from arkwright.loader.speech.counts import log
from arkwright.loader.speech.options import SpeechOptions

PROVENANCE = "provenance.json"


class ProjectSettings(NamedTuple):
    sample_rate: int
    seed: int
    features: dict[str, Any]


def read_project_settings(root: Path | str) -> ProjectSettings | None:
    """Those of the last whole run; None if the file is missing or damaged. A string is a URL."""
    # Where the workflow computed and kept its features is nothing to a loader.
    names = FeatureOptions.model_fields.keys() - {"device", "engine"}
    try:
        if isinstance(root, Path):
            config = json.loads((root / PROVENANCE).read_bytes())["config"]
        else:
            config = json.loads(read_whole(below(root, PROVENANCE)))["config"]
        features = {name: value for name, value in config["features"].items() if name in names}
        return ProjectSettings(config["audio"]["sample_rate"], config["seed"], features)
    except (ArkwrightError, OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def warn_of_other_features(root: Path | str, options: SpeechOptions) -> None:
    """Only of what the user left to the defaults."""
    if options.features is None or (project := read_project_settings(root)) is None:
        return
    ours, theirs = options.features.model_dump(), project.features
    others = {}
    if "sample_rate" not in options.audio.model_fields_set:
        others["audio.sample_rate"] = project.sample_rate, options.audio.sample_rate
    if "features" not in options.model_fields_set:
        others |= {
            f"features.{name}": (theirs[name], ours[name]) for name in ours if name in theirs
        }
    if differences := [f"{key} {a}, not {b}" for key, (a, b) in others.items() if a != b]:
        log.warning(
            "This loader computes other features than the project in %s, which has %s. Use "
            "arkwright.open_results(...)[split].loader(), or give these settings in `config`.",
            *(public(str(root)), "; ".join(differences)),
        )
