"""A look inside an archive, to recognise its corpus without unpacking the audio."""

import os
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from arkwright.corpora.fetch.archive_members import BadArchive, open_members
from arkwright.corpora.fetch.unpack import inside, max_unpacked_bytes
from arkwright.corpora.names import AUDIO_SUFFIXES, split_suffix
from arkwright.errors import ArkwrightError
from arkwright.formats.tar_samples import short_key
from arkwright.progress import progress

_MEMBERS_TO_TRY = 40
_HEAD_BYTES = 1 << 20
_ALL_HEADS_BYTES = 256 << 20
_HEADS_OF_A_KIND = 2000


def first_members(tar: str) -> list[str]:
    names: list[str] = []
    with suppress(BadArchive, OSError), open_members(Path(tar), max_unpacked_bytes(tar)) as members:
        names += islice((it.name for it, _ in members if it.isfile()), _MEMBERS_TO_TRY)
    return names


def are_samples(names: list[str]) -> bool:
    """Whether they are as in a shard: each recording next to its text or JSON."""
    # LibriTTS's archives look so too, if they are sorted.
    if any(name.endswith((".normalized.txt", ".original.txt", ".trans.txt")) for name in names):
        return False
    labelled = {short_key(it) for it in names if split_suffix(it)[1] in ("txt", "json")}
    audio = [short_key(it) for it in names if split_suffix(it)[1] in AUDIO_SUFFIXES]
    return 2 * sum(key in labelled for key in audio) > len(audio)


def write_outline(archive: str, folder: Path) -> None:
    """Its files, with the audio empty, and the others cut short."""
    heads, written, links = Counter[str](), 0, dict[Path, Path]()
    try:
        with open_members(Path(archive), max_unpacked_bytes(archive)) as members:
            for member, content in progress(members, "archive members"):
                if member.isdir():
                    continue
                path, kind, head = inside(folder, member.name), split_suffix(member.name)[1], b""
                if member.issym():
                    links[path] = Path(os.path.normpath(path.parent / member.linkname))
                heads[kind] += 1
                has_room = heads[kind] <= _HEADS_OF_A_KIND and written < _ALL_HEADS_BYTES
                if content and has_room and kind not in AUDIO_SUFFIXES:
                    head = content.read(_HEAD_BYTES)
                    head = head if len(head) == member.size else head.rpartition(b"\n")[0] or head
                # Unpacking will report a name that clashes with another, or is too long.
                with suppress(OSError):
                    os.makedirs(path.parent, exist_ok=True)
                    written += path.write_bytes(head)
    except BadArchive as error:
        raise ArkwrightError(f"{archive}: {error}") from None
    # TED-LIUM 3's training part is made of links to folders. No link exists yet, so none leads out.
    to_folders = {k: v for k, v in links.items() if v.is_relative_to(folder) and os.path.isdir(v)}
    for path, target in to_folders.items():
        with suppress(OSError):
            path.unlink()
            path.symlink_to(target)
