"""The speech jobs: plan, then work on each chunk, then gather."""
