"""What `datasets` says of a table's columns: which is audio, and the names of class labels."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

Features = dict[str, Any]
"""By column, as `datasets` spells them in JSON."""
Namer = Callable[[Any], Any]


def features_in_schema(metadata: Any) -> Features:
    with suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(metadata[b"huggingface"])["info"]["features"])
    return {}


def features_in_card(listed: Any) -> Features:
    """A card spells them in another way. Only audio and class labels matter here."""
    members = (it for it in listed if isinstance(it, dict)) if isinstance(listed, list) else ()
    return {str(it.get("name")): found for it in members if (found := _from_card(it))}


def _from_card(kind: Any) -> Features | None:
    if isinstance(kind, list):
        return features_in_card(kind)
    if kind == "audio" or (isinstance(kind, dict) and "audio" in kind):
        return {"_type": "Audio"}
    if not isinstance(kind, dict):
        return None
    if isinstance(label := kind.get("class_label"), dict):
        if isinstance(names := label.get("names"), dict):
            names = [names.get(str(number)) for number in range(len(names))]
        return {"_type": "ClassLabel", "names": names}
    inner = (kind[name] for name in ("dtype", "list", "sequence", "struct") if name in kind)
    return _from_card(next(inner, None))


def type_of(feature: Any) -> str | None:
    kind = feature.get("_type") if isinstance(feature, dict) else None
    return kind if isinstance(kind, str) else None


def label_namer(feature: Any) -> Namer | None:
    """What turns the class labels in a value, however deep, into their names; None without any."""
    if type_of(feature) == "ClassLabel":
        return _each(lambda label: _name_of(label, feature.get("names")))
    if type_of(feature):
        return label_namer(feature.get("feature"))
    if isinstance(feature, list) and feature:
        return label_namer(feature[0])
    members = feature.items() if isinstance(feature, dict) else ()
    if not (namers := {name: it for name, member in members if (it := label_namer(member))}):
        return None
    return _each(lambda row: with_names(row, namers) if isinstance(row, dict) else row)


def with_names(row: dict[str, Any], namers: Mapping[str, Namer]) -> dict[str, Any]:
    """Raises ValueError."""
    for name in filter(row.__contains__, namers):
        try:
            row[name] = namers[name](row[name])
        except ValueError as error:
            raise ValueError(f"in '{name}', {error}") from None
    return row


def _each(convert: Namer) -> Namer:
    def converted(value: Any) -> Any:
        return list(map(converted, value)) if isinstance(value, list) else convert(value)

    return converted


def _name_of(label: Any, names: Any) -> Any:
    if type(label) is not int or not (names and isinstance(names, list)):
        return label
    if not -1 <= label < len(names):
        raise ValueError(f"the class label {label} is not one of its {len(names)}")
    return None if label == -1 else names[label]
