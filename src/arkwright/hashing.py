"""Stable hashes: names from content, and randomness from the seed and the key."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import xxhash


def canonical_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), check_circular=False)


def digest(*values: Any) -> str:
    """A file name for JSON-like values; the order of keys does not matter."""
    return xxhash.xxh3_64_hexdigest(canonical_json(values).encode())


def stable_hash(*parts: str | int) -> int:
    """A 64-bit number that is the same in every process; good as a seed or a sort key."""
    return xxhash.xxh3_64_intdigest("\0".join(map(str, parts)).encode(errors="surrogatepass"))


def stable_hashes(seed: int, keys: Iterable[str]) -> Iterator[int]:
    """`stable_hash(seed, key)` of each, without a Python call for each."""
    return map(xxhash.xxh3_64_intdigest, map(str.encode, map(f"{seed}\0".__add__, keys)))


def checksum(content: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(content)


def file_checksum(path: Path) -> str:
    so_far = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            so_far.update(block)
    return so_far.hexdigest()
