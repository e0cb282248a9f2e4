"""Why an utterance was rejected. The values are public and stable."""

from enum import StrEnum


class Reason(StrEnum):
    BAD_ENTRY = "bad_entry"
    NO_AUDIO = "no_audio"
    NO_TRANSCRIPT = "no_transcript"
    MISSING_FILE = "missing_file"
    UNREADABLE_AUDIO = "unreadable_audio"
    UNSUPPORTED_CODEC = "unsupported_codec"
    COMMAND_FAILED = "command_failed"
    BAD_SEGMENT = "bad_segment"
    BAD_CHANNEL = "bad_channel"
    OVER_LIMIT = "over_limit"
    EMPTY_TEXT = "empty_text"
    TOO_SHORT = "too_short"
    TOO_LONG = "too_long"
    BAD_RATIO = "bad_ratio"
    DUPLICATE = "duplicate"
    NOT_SELECTED = "not_selected"
    NO_SPEECH = "no_speech"
    SPEECH_WITHOUT_TEXT = "speech_without_text"
    TEXT_NOT_SPOKEN = "text_not_spoken"
    WRONG_TRANSCRIPT = "wrong_transcript"
    INVENTED_TEXT = "invented_text"


# What cutting a recording is meant to leave out.
_CUT_AWAY = frozenset(
    {Reason.NO_SPEECH, Reason.SPEECH_WITHOUT_TEXT, Reason.TEXT_NOT_SPOKEN, Reason.INVENTED_TEXT}
)
# Rejects that the user asked for; they do not count against `filter.max_rejected`.
DELIBERATE = _CUT_AWAY | frozenset(
    {Reason.TOO_SHORT, Reason.TOO_LONG, Reason.BAD_RATIO, Reason.DUPLICATE, Reason.NOT_SELECTED}
)
