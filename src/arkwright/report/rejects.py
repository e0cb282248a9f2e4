"""What each reason for a reject means, and what to do about it."""

from arkwright.reasons import Reason

# For each reason: what it means in a few words, and the remedy.
EXPLANATIONS: dict[str, tuple[str, str]] = {
    Reason.BAD_ENTRY: ("malformed entry", "Mend these lines, or check the source's `encoding`."),
    Reason.NO_AUDIO: ("no audio", "No recording was found for these entries."),
    Reason.NO_TRANSCRIPT: ("no transcript", "The source has transcripts, but none for these."),
    Reason.MISSING_FILE: (
        "audio file missing",
        "Restore the files, or if they have moved, set the source's `audio_root`.",
    ),
    Reason.UNREADABLE_AUDIO: (
        "unreadable audio",
        "Replace the damaged files. If a mended permission goes unnoticed, run with "
        "`-R shards features`.",
    ),
    Reason.UNSUPPORTED_CODEC: ("unsupported codec", "Convert these recordings to WAV or FLAC."),
    Reason.COMMAND_FAILED: (
        "command failed",
        "Mend or install the program, then run with `-R shards features`.",
    ),
    Reason.BAD_SEGMENT: ("bad segment times", "The start and end must lie inside the recording."),
    Reason.BAD_CHANNEL: ("no such channel", "Check `audio.channel`; channels count from 0."),
    Reason.OVER_LIMIT: (
        "over a size limit",
        "The detail names the limit; the data may be damaged.",
    ),
    Reason.EMPTY_TEXT: ("empty text", "The text is empty, or normalising it left nothing."),
    Reason.TOO_SHORT: ("too short", "Lower the minimum under `filter` to keep these."),
    Reason.TOO_LONG: ("too long", "Cut these up, or raise the maximum under `filter`."),
    Reason.BAD_RATIO: ("lengths too unequal", "Raise `filter.max_ratio` to keep these."),
    Reason.DUPLICATE: (
        "duplicate",
        "Only the first of each is kept: of cues always, of pairs with `filter.drop_duplicates`.",
    ),
    Reason.NOT_SELECTED: (
        "not selected",
        "The detail names the clause of `select`, or `leakage.drop`, and the value that decided.",
    ),
    Reason.NO_SPEECH: ("no speech", "These stretches hold silence, noise or music."),
    Reason.SPEECH_WITHOUT_TEXT: (
        "speech without text",
        "No text matches what is said here. Add it to the transcript to keep these.",
    ),
    Reason.TEXT_NOT_SPOKEN: ("text not spoken", "This text was not heard in the recording."),
    Reason.WRONG_TRANSCRIPT: (
        "wrong transcript",
        "Check that the text is this recording's, and that `recogniser.model` knows its language.",
    ),
    Reason.INVENTED_TEXT: (
        "invented text",
        "The model repeated itself, or wrote words for silence, noise or music.",
    ),
}
