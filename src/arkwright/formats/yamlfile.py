"""The one place that reads users' YAML files."""

import io
from collections.abc import Mapping
from itertools import chain
from typing import Any

import yaml

from arkwright.errors import ConfigError
from arkwright.formats.textfile import StrPath, read_aligned_lines

_MOST_CHARACTERS = 16_000_000
_MOST_REPEATED_VALUES = 1_000_000
_CHARACTERS_PER_VALUE = 100


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in lines:
                    problem = f"'{key.value}' is already on line {lines[key.value]}"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                lines[key.value] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


def read_yaml(path: StrPath) -> dict[str, Any]:
    text = _read_text(path)
    try:
        loader = _StrictLoader(text)
        document = loader.get_single_node()
        # Before the values are built, which is when `<<` copies what it merges.
        check_aliases(document, str(path))
        content = document and loader.construct_document(document)
    except ConfigError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        if not hint and "\xa0" in text:
            number = text.count("\n", 0, text.index("\xa0")) + 1
            hint = f"; line {number} has a no-break space, which YAML does not take for a space"
        raise ConfigError(f"{path}{line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise ConfigError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: must hold keys and values, written `key: value`")
    return content


def check_aliases(document: Any, where: str) -> None:
    """Refuse YAML nodes, or the values made of them, that are too large once written out."""
    sizes: dict[int, float] = {}
    repeated = 0.0

    def size(item: Any) -> float:
        nonlocal repeated
        value = item.value if isinstance(item, yaml.Node) else item
        if id(item) in sizes:
            repeated += sizes[id(item)]
            if repeated > _MOST_REPEATED_VALUES:
                line = f":{item.start_mark.line + 1}" if isinstance(item, yaml.Node) else ""
                raise ConfigError(
                    f"{where}{line}: YAML aliases (`*name`) expand to more than the limit of "
                    f"{_MOST_REPEATED_VALUES:,} values"
                )
        elif isinstance(value, str | bytes):
            sizes[id(item)] = 1 + len(value) // _CHARACTERS_PER_VALUE
        elif isinstance(value, Mapping | list | tuple) and value:
            sizes[id(item)] = float("inf")  # for an alias inside its own anchor
            parts = chain(value, value.values()) if isinstance(value, Mapping) else value
            sizes[id(item)] = 1 + sum(map(size, parts))
        return sizes.get(id(item), 1)

    size(document)


def _read_text(path: StrPath) -> str:
    text = io.StringIO()
    for number, line in read_aligned_lines(path):
        text.write(f"\n{line}" if number > 1 else line)
        if text.tell() > _MOST_CHARACTERS:
            raise ConfigError(f"{path}: is over the limit of {_MOST_CHARACTERS:,} characters")
    return text.getvalue()
