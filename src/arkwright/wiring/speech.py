"""What the speech rules need that depends on the sources, or on a plan that is yet to be made."""

import sys
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from arkwright.corpora.carve import Listing, group_by_corpus
from arkwright.hashing import digest
from arkwright.speech.plan.files import Chunk, Decoding, Plan, chunk_records, read_plan, read_plans
from arkwright.store.names import FIRST_PLAN, SECOND_PLAN
from arkwright.store.watch import has_changed
from arkwright.wiring.flow import ChunkStep, Flow
from arkwright.wiring.source_files import SourceFiles


class Sources:
    """A source is planned once: for the split that lists it, or for all that carve from it."""

    def __init__(self, flow: Flow) -> None:
        self._flow, config = flow, flow.config
        listings = [
            Listing(name, number, source)
            for name, split in sorted(config.splits.items())
            for number, source in enumerate(split.sources)
        ]
        groups = [[one] for one in listings if one.options.carve is None]
        groups += group_by_corpus(listings)
        self._names = {one[:2]: _name(group[0]) for group in groups for one in group}
        self.groups = {_name(group[0]): group for group in groups}
        self.heard = {
            name: it[0].options for name, it in self.groups.items() if it[0].options.is_heard
        }
        self.files = SourceFiles(flow, {name: it[0].options for name, it in self.groups.items()})

    def key(self, wildcards: Any) -> str:
        split, number, _ = self.groups[wildcards.source][0]
        return f"splits.{split}.sources.{number}"

    def options(self, wildcards: Any) -> dict[str, Any]:
        group = self.groups[wildcards.source]
        return {
            split: it.without_secrets().model_dump(exclude_defaults=True) for split, _, it in group
        }

    def decoding(self, wildcards: Any) -> dict[str, Any]:
        config = self._flow.config
        rate = config.audio.sample_rate
        # An utterance with no frame would be missing from the features, so it is too short.
        least = max(round(config.filter.min_seconds * rate), config.features.min_samples(rate))
        limits = (least, config.filter.max_seconds, config.seed)
        return {
            split: Decoding(rate, config.audio.channel, config.splits[split].speed_perturb, *limits)
            for split, _, _ in self.groups[wildcards.source]
        }

    def first_plans(self, wildcards: Any) -> list[str]:
        return self._flow.paths(FIRST_PLAN, source=self._names_in(wildcards.split))

    def plans(self, wildcards: Any) -> list[str]:
        names = self._names_in(wildcards.split)
        files = (SECOND_PLAN if it in self.heard else FIRST_PLAN for it in names)
        return [
            self._flow.path(it.format(source=name)) for it, name in zip(files, names, strict=True)
        ]

    def _names_in(self, split: str) -> list[str]:
        count = len(self._flow.config.splits[split].sources)
        return [self._names[split, number] for number in range(count)]

    @staticmethod
    def why_read_again(output: Any) -> str | None:
        return (
            "Its lists or recordings have changed" if has_changed(Path(output.watchlist)) else None
        )


def _name(listing: Listing) -> str:
    return f"{listing.split}-{digest(listing.options.model_dump(exclude_defaults=True))}"


class Chunks:
    """The steps that work on a chunk. Their settings name stored results, so they must stay."""

    def __init__(self, flow: Flow) -> None:
        self._flow, config, shards = flow, flow.config, flow.config.shards
        self._raw_lists = _raw_lists_setting(config.raw_lists)
        self.pack = flow.chunk_step(
            "pack",
            "shards",
            "shards",
            codec=shards.codec,
            utterances=shards.utterances,
            metadata=config.metadata,
            **self._raw_lists,
        )
        self.measure = flow.chunk_step("measure", "audio", "audio", **self._raw_lists)
        # Whichever job decodes first finds out what a chunk holds.
        kinds = [(False, True), (True, True), (True, False)]
        extracts = {kind: self._extract_step(*kind) for kind in kinds}
        self.extract = extracts.pop((not shards.enabled, shards.enabled or config.raw_lists))
        if config.features.resolved_engine == "native":  # the others need other resources
            self.extract.follows = "shards"
        self._twins = list(extracts.values())
        self.computed = self.extract.pattern("{audio}")
        self.decoded = self.measure.pattern("{audio}")
        if shards.enabled:
            self.decoded = self.pack.pattern("{audio}-{labels}")
        elif config.computes_features:
            self.decoded = self.computed
        self._known: dict[str, Chunk] = {}
        for step in (self.pack, self.measure, self.extract):
            step.size = lambda wildcards: self._chunk(wildcards.audio).size

    def table_settings(self) -> dict[str, Any]:
        flow, shards, features = self._flow, self._flow.config.shards, self._flow.config.features
        # Only what decides the number of frames, so that other feature settings leave tables be.
        framing = features.model_dump(include={"frame_length", "frame_shift", "snip_edges"})
        codec = shards.codec if shards.enabled else None
        return {
            "absolute_root": flow.absolute_root,
            "working_directory": str(Path.cwd()),
            "codec": codec,
            "python": None if codec == "wav" else sys.executable,
            "framing": framing or {"type": features.type},
            **self._raw_lists,
        }

    def records(self, pattern: str, *splits: str) -> Any:
        """An input function: each chunk's record, of `splits` or of the wildcard's split."""

        def records_of_chunks(wildcards: Any) -> list[str]:
            plans = [self._plan(split) for split in splits or [wildcards.split]]
            records = (chunk_records(self._flow.root, pattern, plan) for plan in plans)
            return self._flow.files(chain(*records))

        return records_of_chunks

    def shards_to_read(self, wildcards: Any) -> list[str]:
        """Features wait for a chunk's shards, but are not redone when only their text changes."""
        shards, audio = self._flow.config.shards, wildcards.audio
        is_made = any(step.is_done(audio) for step in (self.extract, *self._twins))
        if (
            not shards.enabled
            or shards.codec == "opus"
            or (is_made and not self.extract.is_forced())
        ):
            return []
        return [self.pack.record(f"{audio}-{self._chunk(audio).labels}")]

    def same_features(self, wildcards: Any) -> list[str]:
        """Those made with shards or raw lists switched the other way, if they can stand in."""
        is_needed = not self.extract.is_done(wildcards.audio) and not self.extract.is_forced()
        done = [it for it in self._twins if is_needed and it.is_done(wildcards.audio)]
        return [ancient(it.record(wildcards.audio)) for it in done[:1]]

    def _extract_step(self, is_first: bool, raw_lists: bool) -> ChunkStep:
        features = self._flow.config.features
        options = features.model_dump(exclude={"enabled", "compress"})
        return self._flow.chunk_step(
            "extract",
            "features",
            "features",
            options=options | {"engine": features.resolved_engine},
            keep=features.enabled,
            compress=features.compress and features.enabled,
            is_first=is_first,
            **_raw_lists_setting(raw_lists),
        )

    def _plan(self, split: str) -> Plan:
        path = self._flow.finished("plan_split", split=split)
        plan = _read_plan(path, path.stat().st_ctime_ns)
        self._known |= {chunk.audio: chunk for chunk in plan.chunks}
        return plan

    def _chunk(self, audio: str) -> Chunk:
        if audio not in self._known:  # on a node, or in a rule that a module's user has redefined
            plans = read_plans(self._flow.root).values()
            self._known = {it.audio: it for plan in plans for it in plan.chunks} | self._known
        return self._known[audio]


def _raw_lists_setting(raw_lists: bool) -> dict[str, bool]:
    """The default is left out, as the names of stored results have it."""
    return {} if raw_lists else {"raw_lists": False}


@cache
def _read_plan(path: Path, version: int) -> Plan:
    return read_plan(path)
