"""The jobs between the two plans of a source that has `check`, `segment` or `transcribe`."""
