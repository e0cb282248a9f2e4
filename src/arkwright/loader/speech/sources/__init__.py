"""From lists, manifests and shards to samples, and from a sample to its bytes."""
