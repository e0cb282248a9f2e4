"""The manifest, a row for each accepted key, and the rejects: their names and their readers."""
