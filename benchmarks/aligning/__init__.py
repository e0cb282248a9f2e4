"""What the benchmarks of segmenting share: recordings, faults, the truth and the peers."""
