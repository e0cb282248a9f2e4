"""What only `compute-cmvn-stats` and `apply-cmvn` need: Kaldi's specifiers, HDF5, transforms."""
