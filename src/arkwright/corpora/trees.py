"""What the readers of a folder tree take from its paths."""

import os
import re

from arkwright.corpora.pairing import audio_files
from arkwright.corpora.source import Source, folder_name
from arkwright.errors import ArkwrightError


def check_no_speaker_was_sought(source: Source, top: str) -> None:
    options = source.options
    if options.speaker_pattern or options.speaker_from:
        setting = "speaker_pattern" if options.speaker_pattern else "speaker_from"
        raise ArkwrightError(f"{top}: `{setting}` finds a speaker in none of the audio paths")


def unwrap(source: Source) -> str:
    """The one folder that an archive wraps everything in, which belongs in no key."""
    if source.options.archive:
        folders, names = source.listing(source.path)
        if len(folders) == 1 and not any(audio_files(source.path, names)):
            return os.path.join(source.path, folders[0])
    return source.path


def speaker_in_path(source: Source, top: str, parts: tuple[str, ...], path: str) -> str | None:
    options = source.options
    if options.speaker_pattern:
        match = re.search(options.speaker_pattern, "/".join((*parts, os.path.basename(path))))
        return (match and match[1]) or None
    if options.speaker_from == "parent":
        return parts[-1] if parts else folder_name(top)
    return parts[0] if parts and options.speaker_from == "top" else None
