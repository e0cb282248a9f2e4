"""The jobs that bring a source's files to where its reader can read them.

A URL is listed only when a job that reads it is judged. A cluster's node may lack the network or
the keys. It builds the graph of the jobs before its own, but runs none, so it lists nothing.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from arkwright.corpora.at_url import list_source
from arkwright.corpora.fetch.patterns import is_pattern
from arkwright.corpora.fetch.urls import hand_over
from arkwright.corpora.options import TAR_FORMATS, SourceOptions
from arkwright.corpora.source import Source
from arkwright.errors import ArkwrightError
from arkwright.speech.plan.archives import find_archive, lost_file
from arkwright.speech.plan.copies import Wanted, local_name
from arkwright.speech.plan.mirror import (
    Copy,
    choosing_options,
    copies_of,
    digest_of,
    lost_link,
    mirror_name,
)
from arkwright.store.names import links_path
from arkwright.store.script import for_terminal
from arkwright.wiring.flow import ChunkStep, Flow


class SourceFiles:
    def __init__(self, flow: Flow, sources: dict[str, SourceOptions]) -> None:
        self._flow, self._sources = flow, sources
        self._archive_of = {name: find_archive(it) for name, it in sources.items()}
        self._archives = {it.name: it for it in self._archive_of.values() if it}
        self._may_list = flow.workflow.is_main_process
        self._mirror_of = {
            name: mirror_name(it, it.listed_url)
            for name, it in sources.items()
            if it.listed_url and self._may_list
        }
        self._mirrored = {mirror: sources[name] for name, mirror in self._mirror_of.items()}
        self._listed: dict[str, list[Copy]] = {}
        self._wanted: dict[str, Wanted] = {}
        self._compressed: dict[str, dict[str, str]] = {}
        """By source, and by the name of its copy: each compressed tar on disk."""
        self._tars: dict[str, str] = {}
        self.download = self._step("download", self._download_settings)
        self.fetch = self._step("fetch", self._fetch_settings)
        self.decompress = self._step("decompress", self._decompress_settings)
        self.unpack = self._step("unpack", self._unpack_settings)
        self.unpack.also_check = lambda output: _missing(lost_file(Path(output.record)))
        self._steps = {it.name: it for it in (self.fetch, self.decompress, self.unpack)}
        self.mirror = flow.step(
            "mirror",
            "sources",
            "a source's URL",
            source=lambda it: choosing_options(self._mirrored[it.mirror]),
            url_variable=lambda it: hand_over(self._mirrored[it.mirror].listed_url or ""),
            files=lambda it: digest_of(self._listing(it.mirror)),
            patterns={name: it.pattern("{archive}") for name, it in self._steps.items()},
        ).checking(_why_link_again)

    def copies(self, wildcards: Any) -> dict[str, str]:
        """`Copies`, for the job that plans the source."""
        if archive := self._only_archive(wildcards.source):
            return {"unpacked": self.unpack.pattern(archive)}
        if mirror := self._mirror_of.get(wildcards.source):
            return {"mirror": mirror, "files": digest_of(self._listing(mirror))}
        is_packed = self._compressed_tars(wildcards.source)
        return {"decompressed": self.decompress.pattern("{archive}")} if is_packed else {}

    def to_plan(self, wildcards: Any) -> list[str]:
        if archive := self._only_archive(wildcards.source):
            return [self.unpack.record(archive)]
        if mirror := self._mirror_of.get(wildcards.source):
            return [self._flow.path(links_path(mirror))]
        return list(map(self.decompress.record, self._compressed_tars(wildcards.source)))

    def to_mirror(self, wildcards: Any) -> list[str]:
        copies = self._listing(wildcards.mirror)
        return [self._steps[it.last_step].record(it.wanted.name) for it in copies]

    def to_unpack(self, wildcards: Any) -> list[str]:
        """A download may be deleted once it is unpacked."""
        name, unpack = wildcards.archive, self.unpack
        is_done = unpack.is_done(name) and not lost_file(Path(unpack.record(name)))
        if is_done and not unpack.is_forced():
            return []
        if name not in self._archives:
            return [self.fetch.record(name)]
        return [self.download.record(name)] if self._archives[name].is_remote else []

    def to_decompress(self, wildcards: Any) -> list[str]:
        name = wildcards.archive
        is_done = self.decompress.is_done(name) and not self.decompress.is_forced()
        return [] if is_done or self._local_tar(name) else [self.fetch.record(name)]

    def _step(self, name: str, settings: Any) -> ChunkStep:
        """The file's name is in the wildcard, so its description is not among what is hashed."""
        step = self._flow.chunk_step(name, "sources", "a source's file")
        step.settings = lambda wildcards: settings(wildcards.archive)
        return step

    def _download_settings(self, name: str) -> dict[str, Any]:
        archive = self._archives[name]
        return {"url_variable": hand_over(archive.location), "checksum": archive.checksum}

    def _fetch_settings(self, name: str) -> dict[str, Any]:
        for mirror in () if name in self._wanted else self._mirrored:
            self._listing(mirror)
        return self._wanted[name].settings() if self._may_list else {}

    def _unpack_settings(self, name: str) -> dict[str, Any]:
        if name not in self._archives:
            return {"fetched": self.fetch.pattern(name)}
        archive = self._archives[name]
        downloaded = self.download.pattern(name) if archive.is_remote else None
        return {"archive": archive.without_secrets(), "fetched": downloaded}

    def _decompress_settings(self, name: str) -> dict[str, Any]:
        path = self._local_tar(name)
        return {"path": path} if path else {"fetched": self.fetch.pattern(name)}

    def _only_archive(self, source: str) -> str | None:
        options = self._sources[source]
        if archive := self._archive_of[source]:
            return archive.name
        if options.archive is None or is_pattern(options.archive) or not self._may_list:
            return None
        return self._listing(self._mirror_of[source])[0].wanted.name

    def _listing(self, mirror: str) -> list[Copy]:
        if mirror not in self._listed:
            source = self._mirrored[mirror]
            with ending_the_run():
                copies = list(copies_of(source, list_source(source, source.listed_url or "")))
            self._wanted |= {it.wanted.name: it.wanted for it in copies}
            self._listed[mirror] = copies
        return self._listed[mirror]

    def _local_tar(self, name: str) -> str | None:
        if name not in self._tars and name not in self._wanted:  # on a node
            for source in self._sources:
                self._compressed_tars(source)
        return self._tars.get(name)

    def _compressed_tars(self, source: str) -> dict[str, str]:
        options = self._sources[source]
        if options.format not in TAR_FORMATS or options.archive or options.listed_url:
            return {}
        if source not in self._compressed:
            from arkwright.corpora.fetch.plain_tars import is_compressed

            reader = import_module(f"arkwright.corpora.readers.{options.format}")
            try:
                tars = reader.tars(Source(options, lambda path: None))
            except ArkwrightError:  # which the plan's job reports, with advice
                tars = []
            self._compressed[source] = {local_name(it): it for it in tars if is_compressed(it)}
            self._tars |= self._compressed[source]
        return self._compressed[source]


@contextmanager
def ending_the_run() -> Iterator[None]:
    """Snakemake would wrap the error of an input function in a traceback."""
    try:
        yield
    except ArkwrightError as error:
        sys.exit(f"Error: {for_terminal(str(error))}")


def _why_link_again(output: Any) -> str | None:
    return _missing(lost_link(Path(output.links)))


def _missing(path: str | None) -> str | None:
    return path and f"{path} is missing"
