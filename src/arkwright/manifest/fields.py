"""Metadata fields: those with a name of their own in lists, shards and batches, and the rest."""

from typing import Any

Fields = dict[str, Any] | None

# In the order of their members in a shard.
NAMED_FIELDS = ("task", "lang", "speaker", "emotion", "gender")
# These are manifest columns as they stand. The `speaker` column is never empty, and has prefixes.
CATEGORIES = tuple(name for name in NAMED_FIELDS if name != "speaker")


def own_fields(fields: Fields) -> dict[str, Any]:
    """Those that have no column in the manifest, with the members of `extra` among them."""
    flat = {**fields, **fields.get("extra", {})} if fields else {}
    for name in (*NAMED_FIELDS, "extra"):
        flat.pop(name, None)
    return flat
