"""The combinations of `check`, `segment` and `transcribe` that make no sense."""

from arkwright.corpora.options import FORMATS, SourceOptions
from arkwright.corpora.segmenting import SegmentOptions


def why_senseless(source: SourceOptions, has_recogniser: bool, longest: float) -> str | None:
    """`longest` is what the filter lets through, in seconds."""
    by = source.segment and source.segment.by
    if source.transcribe and source.check:
        return "`check` would compare the model's text with itself; leave it out, or `transcribe`"
    if source.transcribe and by == "transcript":
        return "`transcribe` is for audio without text, so it goes with `segment: {by: voice}`"
    if source.check and by == "voice":
        return "`segment: {by: voice}` leaves no text to `check`; did you mean `by: transcript`?"
    if source.writes_own_text and source.transcripts:
        return "`transcripts: true` requires text that `transcribe` or `by: voice` would discard"
    if source.writes_own_text and "join_seconds" in FORMATS[source.format]:
        return (
            f"the {source.format} format is cut by its cues. Mend them with "
            "`segment: {by: transcript}`, or ignore them with `format: folder`"
        )
    if (source.check or by == "transcript") and source.transcripts is False:
        return "`transcripts: false` leaves no text to check or to segment by"
    if source.needs_recogniser and not has_recogniser:
        return (
            "this needs a speech recogniser for its language. Name one at the top level, as in "
            "`recogniser: {model: facebook/wav2vec2-base-960h}`"
        )
    if source.mends_cues and source.segment != SegmentOptions(by="transcript"):
        return "cues are not cut again, so set their lengths by `join_seconds` or `filter`"
    if source.segment and not source.mends_cues and source.segment.max_seconds > longest:
        return (
            f"segment.max_seconds is {source.segment.max_seconds:g}, but filter.max_seconds "
            f"rejects what lasts over {longest:g} s at this split's speeds"
        )
    return None
