"""What was odd about audio that is accepted. Light to import: gathering jobs count these."""

from enum import StrEnum


class Quirk(StrEnum):
    """Chunk indexes store the values."""

    CANCELLING = "cancelling"
    LATE_START = "late_start"
    GAPS_FILLED = "gaps_filled"
    GAPS_CLOSED = "gaps_closed"
    OVERLAPS = "overlaps"
    FORMAT_CHANGES = "format_changes"
    JOINED = "joined"
    NO_END_FLAG = "no_end_flag"
    SIZE_OVERSTATED = "size_overstated"


DESCRIPTIONS = {
    Quirk.CANCELLING: "channels that cancel in the mix, so the loudest was taken alone "
    "(set `audio.channel` to choose)",
    Quirk.LATE_START: "an audio track that starts late, so times follow the player's clock",
    Quirk.GAPS_FILLED: "gaps in the recording's timestamps, which were filled with silence",
    Quirk.GAPS_CLOSED: "gaps in the recording's timestamps, which were left out",
    Quirk.OVERLAPS: "timestamps that overlap, so the surplus samples were dropped",
    Quirk.FORMAT_CHANGES: "a rate or channels that change midway, converted to the first part's",
    Quirk.JOINED: "several files joined into one",
    Quirk.NO_END_FLAG: "no Ogg end flag, as some recorders write (a cut file can look the same)",
    Quirk.SIZE_OVERSTATED: "a header that promises slightly more than the file holds",
}
# With any other quirk, a trainer that read the source would get other samples than ours.
HARMLESS = frozenset({Quirk.NO_END_FLAG, Quirk.SIZE_OVERSTATED})
