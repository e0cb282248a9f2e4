"""`arkwright show`: what became of one utterance."""
