"""Kaldi nnet3 examples for speaker recognition, cut from the stored features."""
