"""Write config/README.md and the JSON schema from the configuration's models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from arkwright.config import Config

ROOT = Path(__file__).resolve().parent.parent
Schema = dict[str, Any]

INTRODUCTION = """\
<!-- Written by `make reference` from the models in src/arkwright. Edit those, not this. -->

# Configuration

Snakemake reads `config/config.yaml`, unless you name another file with `--configfile`. Only
`splits` (or `parallel`) is required. An unknown key or a bad value stops the run before any job.

```yaml
splits:
  train:
    sources: [{format: kaldi, path: data/train}]
    speed_perturb: [0.9, 1.0, 1.1]
  dev:
    sources: [{format: librispeech, path: LibriSpeech/dev-clean}]
vocab: {type: bpe, size: 5000}
```

Below, `NAME` is a name of your choice and `[]` an item of a list. A key with no default shown
may be left out.

A YAML file may have 16 million characters, and its aliases (`*name`) may repeat a million values.
Snakemake itself expands the mappings of a `--configfile` before that is checked, without a limit;
put a file that you do not trust at `config/config.yaml`."""

TYPE_NAMES = {"string": "text", "boolean": "true or false", "object": "mapping", "array": "list"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


class Page:
    """A table for each model, headed by the first key that leads to it."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._models = schema, dict(schema["$defs"])
        self._paths: dict[str, str] = {}

    def text(self) -> str:
        return "\n\n".join([INTRODUCTION, *self._sections(self._schema, "")]) + "\n"

    def _sections(self, model: Schema, path: str) -> Iterator[str]:
        known = set(self._paths)
        rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        for key, field in model["properties"].items():
            cells = (
                f"`{key}`",
                self._kind(field, f"{path}.{key}".lstrip(".")),
                "required" if key in model.get("required", ()) else _default(field),
                " ".join(field["description"].split()),
            )
            rows.append(f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |")
        yield f"## `{path}`" if path else "## Top level"
        yield "\n".join(rows)
        for name in [name for name in self._paths if name not in known]:
            yield from self._sections(self._models[name], self._paths[name])

    def _kind(self, field: Schema, path: str) -> str:
        if "properties" in field:  # a model that the schema spells out in place
            self._models[path], field = field, {"$ref": path}
        if "$ref" in field:
            name = field["$ref"].rpartition("/")[2]
            target = self._models[name]
            if "properties" not in target:
                return self._kind(target, path)
            return f"[keys](#{_anchor(self._paths.setdefault(name, self._unused(path)))})"
        if choices := field.get("anyOf") or field.get("oneOf"):
            return " or ".join(self._kind(c, path) for c in choices if c.get("type") != "null")
        if "enum" in field or "const" in field:
            return ", ".join(f"`{value}`" for value in field.get("enum") or [field["const"]])
        if field.get("items"):
            return f"list of {self._kind(field['items'], f'{path}[]')}"
        if isinstance(values := field.get("additionalProperties"), dict):
            return f"`NAME:` {self._kind(values, f'{path}.NAME')}"
        bounds = [f"{sign} {field[key]}" for key, sign in BOUNDS.items() if key in field]
        kind = field.get("type", "anything")
        return f"{TYPE_NAMES.get(kind, kind)} {', '.join(bounds)}".strip()

    def _unused(self, path: str) -> str:
        """A key may take one of several models, and each needs a heading of its own."""
        earlier = sum(taken.partition(" ")[0] == path for taken in self._paths.values())
        return f"{path} (form {earlier + 1})" if earlier else path


def _default(field: Schema) -> str:
    value = field.get("default")
    if value is None:
        return ""
    return f"`{yaml.safe_dump([value], default_flow_style=True, width=1000).strip()[1:-1]}`"


def _anchor(heading: str) -> str:
    return "".join(c for c in heading.lower().replace(" ", "-") if c.isalnum() or c in "-_")


def generate() -> dict[Path, str]:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **Config.model_json_schema(),
    }
    return {
        ROOT / "config/README.md": Page(schema).text(),
        ROOT / "workflow/schemas/config.schema.json": json.dumps(schema, indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in generate().items():
        path.write_bytes(text.encode())
