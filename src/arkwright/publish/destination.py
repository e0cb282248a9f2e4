"""The folder that is published to, and the ledger in it that says which of its files are ours.

A name is entered in the ledger before its file is sent, so a later run knows a killed one's files.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from arkwright.atomic import atomic_path
from arkwright.corpora.fetch.listing import Entries, list_folder
from arkwright.corpora.fetch.objects import (
    RemoteFile,
    filesystem,
    path_of,
    persistently,
    read_whole,
)
from arkwright.corpora.fetch.urls import NotThere, below
from arkwright.errors import ArkwrightError
from arkwright.hashing import file_checksum
from arkwright.progress import progress

LEDGER = "published.json"
_FILES_AT_ONCE = 4
# s3fs holds ten parts of each file in memory.
_S3_PART_BYTES = 16 << 20


class Local(NamedTuple):
    path: Path
    size: int
    checksum: str


class Entry(msgspec.Struct, omit_defaults=True):
    size: int
    checksum: str
    version: str | None = None
    """None until the file is known to have arrived."""
    replaces: str | None = None
    """The version that was there before."""

    def has_arrived_as(self, file: RemoteFile) -> bool:
        is_same = file.version == self.version if self.version else file.version != self.replaces
        return is_same and file.size == self.size


class Ledger(msgspec.Struct):
    publisher: str
    files: dict[str, Entry]


class Destination:
    def __init__(self, url: str, publisher: str, take_over: bool, scratch: Path) -> None:
        self._url, self._scratch, self._storage = url, scratch, filesystem(url)
        self._ledger = self._read_ledger() or Ledger(publisher, {})
        if self._ledger.publisher != publisher and not take_over:
            raise ArkwrightError(
                f"{url} was published from another results folder. Choose another `publish.to`, "
                "or set `publish.take_over: true` to replace its lists"
            )
        self._saved = msgspec.json.encode(self._ledger)
        self._ledger.publisher = publisher

    def lacking(self, files: Mapping[str, Local]) -> dict[str, Entry]:
        """The entries of those that must be sent. A name that someone else uses is an error."""
        there, lacking = self._look_at(files), {}
        for name, (_, size, checksum) in files.items():
            file, entry = there.get(name), self._ledger.files.get(name)
            if file is None or entry is None:
                is_ours = has_arrived = False
            else:
                has_arrived = entry.has_arrived_as(file)
                is_ours = has_arrived or file.version == entry.replaces
            if name in there and not is_ours:
                raise ArkwrightError(
                    f"{below(self._url, name)} is there already, and is not as `publish` left it. "
                    "Remove it, or choose another `publish.to`"
                )
            if file and entry and has_arrived and entry.checksum == checksum:
                self._ledger.files[name] = Entry(size, checksum, file.version)
            else:
                lacking[name] = Entry(size, checksum, replaces=file.version if file else None)
        return lacking

    def send(self, files: Mapping[str, Local]) -> list[str]:
        """Return the names of those that were not there yet."""
        if lacking := self.lacking(files):
            self._ledger.files |= lacking
            self._save_ledger()
            with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
                sent = pool.map(lambda name: self._put_intact(files[name], name), lacking)
                for _ in progress(sent, "files", len(lacking)):
                    pass
            there = self._look_at(lacking)
            for name, entry in lacking.items():
                if (file := there.get(name)) is None or file.size != entry.size:
                    raise ArkwrightError(f"{below(self._url, name)} did not arrive. Run again.")
                self._ledger.files[name] = Entry(entry.size, entry.checksum, file.version)
        self._save_ledger()
        return list(lacking)

    def withdraw(self, folders: Iterable[str], wanted: Mapping[str, Local]) -> None:
        """Remove what we once put in these folders, unless it is wanted or has been changed."""
        entries, inside = self._ledger.files, tuple(f"{folder}/" for folder in folders)
        names = [name for name in entries if name.startswith(inside) and name not in wanted]
        there = self._look_at(names)
        for name in names:
            entry, file = entries.pop(name), there.get(name)
            if file and (entry.has_arrived_as(file) or file.version == entry.replaces):
                self._remove(file.url)
        self._save_ledger()

    def _look_at(self, names: Iterable[str]) -> Entries:
        """All that is in their folders."""
        there: Entries = {}
        for folder in {os.path.dirname(name) for name in names}:
            with suppress(NotThere):
                entries = list_folder(self._storage, below(self._url, folder).removesuffix("/"))
                there |= {os.path.join(folder, name): it for name, it in entries.items()}
        return there

    def _read_ledger(self) -> Ledger | None:
        url = below(self._url, LEDGER)
        try:
            return msgspec.json.decode(read_whole(url), type=Ledger)
        except NotThere:
            return None
        except msgspec.DecodeError:
            raise ArkwrightError(
                f"{url} was not written by `publish`. Choose another `publish.to`"
            ) from None

    def _save_ledger(self) -> None:
        if (content := msgspec.json.encode(self._ledger)) != self._saved:
            (path := self._scratch / LEDGER).write_bytes(content)
            self._put(path, LEDGER)
            self._saved = content

    def _remove(self, url: str) -> None:
        persistently(url, lambda: self._storage.rm_file(path_of(url)))

    def _put_intact(self, file: Local, name: str) -> None:
        if file_checksum(file.path) != file.checksum:
            raise ArkwrightError(f"{file.path} is damaged. Remove it, and run again.")
        self._put(file.path, name)

    def _put(self, path: Path, name: str) -> None:
        """An object appears whole or not at all. A file is made to."""
        storage, target = self._storage, path_of(url := below(self._url, name))

        def attempt() -> None:
            if "file" in storage.protocol:
                with atomic_path(Path(target)) as partial:
                    shutil.copyfile(path, partial)
            else:
                options = {"chunksize": _S3_PART_BYTES} if "s3" in storage.protocol else {}
                storage.put_file(str(path), target, **options)

        try:
            persistently(url, attempt)
        except NotThere:
            raise ArkwrightError(f"{self._url}: there is no such bucket; make it first") from None
