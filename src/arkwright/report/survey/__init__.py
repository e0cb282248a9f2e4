"""What a manifest says of its split: totals, histograms and suspect utterances."""
