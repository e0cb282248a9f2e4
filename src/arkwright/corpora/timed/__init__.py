"""Subtitles and annotations: a parser for each format, and the way from cues to utterances."""
