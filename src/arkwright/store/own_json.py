"""Reading the large JSON files that our own jobs wrote."""

import json
from pathlib import Path
from typing import Any

import msgspec


def read_own_json(path: Path) -> Any:
    content = path.read_bytes()
    try:
        return msgspec.json.decode(content)
    except msgspec.DecodeError:  # as at NaN, or a path that is not UTF-8; `json` is slower
        return json.loads(content)
