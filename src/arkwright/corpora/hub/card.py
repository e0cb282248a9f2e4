"""The YAML header of a dataset's README.md, which names its subsets and their files."""

import posixpath
import re
from typing import Any, NamedTuple

from arkwright.corpora.hub.features import Features, features_in_card

_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)


class Subset(NamedTuple):
    is_default: bool
    folder: str
    patterns: dict[str, list[str]]
    """By split. Without any, the files' names decide."""


class Card(NamedTuple):
    subsets: dict[str, Subset]
    features: dict[str, Features]
    """By subset."""


def parse_card(text: str) -> Card:
    """Raises ValueError."""
    import yaml

    header = _HEADER.match(re.sub(r"\r\n?", "\n", text))
    try:
        # All scalars are text, or Norwegian's subset `no` would be false.
        content = yaml.load(header[1], yaml.BaseLoader) if header else None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"its YAML header ({error})") from None
    content = content if isinstance(content, dict) else {}
    infos = _by_name(content.get("dataset_info"))
    return Card(
        {name: _subset(name, it) for name, it in _by_name(content.get("configs")).items()},
        {name: features_in_card(it.get("features")) for name, it in infos.items()},
    )


def _by_name(entries: Any) -> dict[str, dict[str, Any]]:
    """Old cards list bare names, which say nothing of files."""
    entries = entries if isinstance(entries, list) else [entries]
    return {str(it.get("config_name", "default")): it for it in entries if isinstance(it, dict)}


def _subset(name: str, config: dict[str, Any]) -> Subset:
    is_default = name == "default" or str(config.get("default")).lower() in ("true", "yes")
    files = config.get("data_files") or {}
    try:
        if not isinstance(files, dict):
            is_one = all(isinstance(it, str) for it in files)
            files = {"train": files} if is_one else {it["split"]: it["path"] for it in files}
        patterns = {
            split: [*map(posixpath.normpath, [it] if isinstance(it, str) else it)]
            for split, it in files.items()
        }
    except (KeyError, TypeError):
        wanted = "patterns, or a `split` and a `path` for each split"
        raise ValueError(f"`data_files` of the subset '{name}', which must hold {wanted}") from None
    return Subset(is_default, str(config.get("data_dir") or ""), patterns)
