"""What keys and speakers may look like, and what people call their columns."""

import re
import unicodedata
from collections.abc import Sequence

from arkwright.formats import tar
from arkwright.manifest.fields import NAMED_FIELDS

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst")
ARCHIVE_SUFFIXES = (*TAR_SUFFIXES, ".zip")

# For each role, the names that win over any other, then the remaining usual ones.
ROLES = {
    "key": ("key", "id utt utt_id uttid utterance_id segment_id"),
    "audio": (
        "wav audio_filepath",
        "audio path file filename filepath audio_path audio_file audio_filename wav_path "
        "wav_file wav_filename wav_filepath",
    ),
    "text": ("txt text", "sentence transcript transcription wrd words"),
    "start": ("start", "offset start_time begin"),
    "end": ("end", "end_time"),
    **{name: (name, "") for name in ("duration", "channel", "extra", *NAMED_FIELDS)},
    "speaker": ("speaker", "speaker_id spk spk_id speaker_name client_id"),
    "lang": ("lang", "language locale"),
    "gender": ("gender", "sex"),
    "speech_token": ("speech_token", "speech_tokens"),
}
RESERVED_FIELDS = frozenset({"wav", "txt", *ROLES} - {"audio", "text"})
"""Names that the outputs give a meaning to, so that no other field may travel under them."""

RARER_SUFFIXES = frozenset({
    "3g2", "3ga", "3gp", "3gpp", "ac3", "aifc", "ape", "asf", "avi", "awb", "bwf", "dss", "eac3",
    "f4v", "flv", "m2ts", "m4b", "m4v", "mka", "mkv", "mov", "mp2", "mpeg", "mpg", "mpga", "mts",
    "mxf", "nist", "ogv", "rf64", "rmvb", "shn", "spx", "tak", "tta", "vob", "voc", "weba", "wmv",
    "wv",
})  # fmt: skip
"""Mostly video. Such a file gives way to one of the same stem with a more usual suffix."""
AUDIO_SUFFIXES = tar.AUDIO_SUFFIXES.union(
    ["wave", "mp4", "aac", "oga", "sph", "aif", "aiff", "au", "caf", "amr", "webm", "w64"],
    RARER_SUFFIXES,
)

# Surrogates stand for the bytes of a file name that is not UTF-8.
_UNUSABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


def is_usable_name(name: str) -> bool:
    """Whether a key or speaker can be the first field of a line in a UTF-8 table."""
    if name.isprintable():
        return name != "" and " " not in name
    return _UNUSABLE.search(name) is None


def usable_name(name: str) -> str:
    """`name`, with `_` for white space and `%XX` for what else a key cannot hold."""
    if is_usable_name(name):
        return name
    return _UNUSABLE.sub(
        lambda match: "_" if match[0].isspace() else f"%{ord(match[0]) & 0xFF:02X}", name.strip()
    )


def derive_key(parts: Sequence[str], speaker: str | None) -> str:
    """A key for an entry that has none, from the parts of its path. It begins with the speaker."""
    folders = [part for part in parts[:-1] if part != speaker and part not in {"", ".", ".."}]
    key = "-".join([*folders, parts[-1]])
    if speaker and not key.startswith(speaker + "-"):
        key = f"{speaker}-{key}"
    # macOS stores file names decomposed; the key must not depend on that.
    return usable_name(key if key.isascii() else unicodedata.normalize("NFC", key))


def times_in_key(start: float, end: float | None) -> str:
    """In ms, and of one width, so that a recording's keys sort by time."""
    return f"-{round(start * 1000):08}-" + ("end" if end is None else f"{round(end * 1000):08}")


def split_suffix(name: str) -> tuple[str, str]:
    """A file name's stem, and its suffix in lower case without the dot."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if dot and stem and "/" not in suffix else (name, "")
