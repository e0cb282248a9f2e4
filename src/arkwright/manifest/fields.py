"""The metadata fields that have a name of their own in lists, shards and batches."""

# In the order of their members in a shard.
NAMED_FIELDS = ("task", "lang", "speaker", "emotion", "gender")
# These are manifest columns as they stand. The `speaker` column is never empty, and has prefixes.
CATEGORIES = tuple(name for name in NAMED_FIELDS if name != "speaker")
