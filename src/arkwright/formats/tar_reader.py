"""The one parser of shards: their members, and the samples that these make.

`tarfile` takes a tar that is cut short between members for a whole one, and is many times slower
over headers.
"""

import os
from collections.abc import Container, Iterator
from functools import partial
from typing import IO

from arkwright.formats.tar import BLOCK
from arkwright.formats.tar_samples import Family, Group, Member, short_key

_MAX_EXTENSION = 1 << 20
_END = bytes(BLOCK)


class DamagedTar(Exception):
    def __init__(self, position: int) -> None:
        super().__init__(f"it is cut short or damaged near byte {position:,}")


class Shard:
    """A plain tar on disk, read `in_place`; or any stream, read once from start to end."""

    def __init__(self, file: IO[bytes], in_place: bool) -> None:
        self._file, self._position, self._is_stream = file, 0, not in_place
        self._read = partial(os.pread, file.fileno()) if in_place else self._read_on

    def groups(self, audio_suffixes: Container[str]) -> Iterator[tuple[str, Group]]:
        """Each sample's key and members; then any damage is raised.

        The `tar` program keeps no order, so only in a stream must members be neighbours.
        """
        families: list[Family] = []
        latest: dict[str, Family] = {}
        family, current, is_stream = None, "", self._is_stream
        try:
            for member in self.members():
                stem, _, suffix = member.name.removeprefix("./").rpartition(".")
                # Files such as README and macOS's `._NAME` belong to no sample.
                if "/" in suffix or not suffix or stem.rpartition("/")[2][:1] in ".":
                    continue
                family = latest.get(key := short_key(stem) if "." in stem else stem)
                if family is None or suffix in family.groups.get(stem, ()):
                    if is_stream and families:
                        yield from families.pop().take()
                        latest = {}
                    family = latest[key] = Family(key, audio_suffixes)
                    families.append(family)
                elif is_stream and stem != current and family.is_wenet():
                    yield from family.take()
                current, group = stem, family.groups.setdefault(stem, {})
                group[suffix] = member._replace(data=self.content(member)) if is_stream else member
        except DamagedTar:
            # The sample that was being read may lack members.
            if family and family.is_wenet():
                del family.groups[current]
            elif family:
                families.remove(family)
            yield from (sample for each in families for sample in each.take())
            raise
        yield from (sample for each in families for sample in each.take())

    def content(self, member: Member) -> bytes:
        data = self._read(member.size, member.offset) if member.data is None else member.data
        if len(data) < member.size:
            raise DamagedTar(member.offset)
        return data

    def _read_on(self, size: int, offset: int) -> bytes:
        while (gap := offset - self._position) and (passed := self._file.read(min(gap, 1 << 16))):
            self._position += len(passed)
        data = self._file.read(size)
        self._position += len(data)
        return data

    def members(self) -> Iterator[Member]:
        """Its files and links."""
        position = 0
        overrides: dict[bytes, bytes] = {}
        while (header := self._read(BLOCK, position)) != _END:
            try:
                size, kind, position = _checked_size(header), header[156:157], position + BLOCK
                if kind in b"xL" and size <= _MAX_EXTENSION:
                    body = self._read(size, position)
                    overrides |= (
                        _pax_records(body) if kind == b"x" else {b"path": body.rstrip(b"\0")}
                    )
                    name = b""
                else:
                    name = overrides.get(b"path") or _name(header)
                    size, overrides = 0 if kind == b"5" else int(overrides.get(b"size", size)), {}
                if not 0 <= size < 1 << 60:
                    raise ValueError
            except ValueError:
                raise DamagedTar(position) from None
            if kind in b"\x000127":
                yield Member(name.decode(errors="surrogateescape"), position, size, kind in b"12")
            position += size + -size % BLOCK
        # Reading on checks a compressed file's checksum, and that the end mark was no hole.
        position += BLOCK
        while rest := self._read(1 << 16, position):
            if rest.strip(b"\0"):
                raise DamagedTar(position)
            position += len(rest)


def _checked_size(header: bytes) -> int:
    # The checksum counts its own field as spaces. Leaving out zeros halves the time of the sum.
    total = sum(header.replace(b"\0", b"")) - sum(header[148:156]) + 8 * 32
    excess = total - int(header[148:156].strip(b" \0"), 8)
    # Some old programs sum the bytes as signed.
    if len(header) < BLOCK or (excess and excess != 256 * sum(byte > 127 for byte in header)):
        raise ValueError
    if header[124] == 0x80:
        return int.from_bytes(header[125:136])
    return int(header[124:136].strip(b" \0") or b"0", 8)


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    if header[345] and header[257:263] == b"ustar\0":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name


def _pax_records(body: bytes) -> dict[bytes, bytes]:
    """Each record is `LENGTH NAME=VALUE` and a newline; the length counts all of it."""
    records, start = {}, 0
    while start < len(body):
        space = body.index(b" ", start)
        end = start + int(body[start:space])
        if end <= space:
            raise ValueError
        name, _, value = body[space + 1 : end - 1].partition(b"=")
        records[name], start = value, end
    return records
