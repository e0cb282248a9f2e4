"""Each split's manifest, and all that is made from it."""
