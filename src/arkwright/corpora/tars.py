"""Opening a source's tars, whose audio is read where it lies."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from arkwright.audio.source import AudioSource
from arkwright.corpora.names import TAR_SUFFIXES
from arkwright.corpora.source import Source
from arkwright.corpora.values import BadEntry
from arkwright.errors import ArkwrightError
from arkwright.formats.decompression import decompress
from arkwright.formats.tar_reader import DamagedTar, Shard

TAR_PATTERN = "|".join(map(re.escape, TAR_SUFFIXES))
IS_LINK = "a member is a link; make the tar with --dereference --hard-dereference"


class Clip(NamedTuple):
    """A recording that a list may name: a tar's member, or a file."""

    name: str
    place: str
    source: AudioSource | None
    """None for a link in a tar."""

    def audio(self) -> AudioSource:
        if self.source is None:
            raise BadEntry(IS_LINK)
        return self.source


@contextmanager
def open_tar(source: Source, path: str) -> Iterator[tuple[Shard, str]]:
    """The tar, and the file that its offsets count in."""
    source.watch(path)
    try:
        with open(plain := source.plain_tar(path), "rb") as file:
            if decompress(file) is not file:
                raise ArkwrightError(
                    f"{path}: is compressed, but named .tar or inside an archive; name it "
                    "as it is, or decompress it with gunzip, bunzip2, unxz or unzstd"
                )
            yield Shard(file, in_place=True), plain
    except DamagedTar as error:
        problem = f"is not a whole tar: {error}; copy or make it again"
        raise ArkwrightError(f"{path}: {problem}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ArkwrightError(f"{path}: cannot read this shard: {error.strerror}") from None


def clips_in(source: Source, path: str) -> Iterator[Clip]:
    """A tar's members in order, less macOS's `._NAME`."""
    with open_tar(source, path) as (shard, plain):
        for member in shard.members():
            name = member.name.removeprefix("./")
            if not name.rpartition("/")[2].startswith("._"):
                audio = None if member.is_link else AudioSource(plain, member.offset, member.size)
                yield Clip(name, place_in(path, name), audio)


def place_in(tar: str, name: str) -> str:
    return f"{tar}:{name.encode(errors='backslashreplace').decode()}"
