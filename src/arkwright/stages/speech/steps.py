"""The speech rules' steps: what each one's results depend on."""

import os
from typing import Any

from arkwright.config import Config, SplitOptions
from arkwright.stages.file_states import file_state
from arkwright.stages.speech.archives import Archive, find_archive
from arkwright.stages.speech.plan_files import Decoding
from arkwright.stages.versions import STAGE_VERSIONS
from arkwright.stages.wiring import Wiring


class SpeechSteps:
    def __init__(self, flow: Wiring) -> None:
        self._flow, self._config = flow, flow.config
        self._absolute_root = os.path.abspath(flow.root)
        self.archives: dict[str, Archive] = {}
        self._define_plan()
        self._define_chunk_steps()
        self._define_lists()
        self._define_statistics()
        self._define_text()

    def _define_plan(self) -> None:
        config, step = self._config, self._flow.step
        self.download = step("download", "sources")
        self.unpack = step("unpack", "sources")
        self.plan = step(
            "plan",
            "plan",
            splits={name: self._describe(split) for name, split in config.splits.items()},
            seed=config.seed,
            text=config.text.model_dump(),
            chunk_utterances=config.chunks.utterances,
            audio_version=STAGE_VERSIONS["audio"],
        )

    def _describe(self, split: SplitOptions) -> dict[str, Any]:
        config, sources = self._config, []
        for source in split.sources:
            archive = find_archive(source)
            if archive is not None:
                self.archives[archive.name] = archive
            unpacked = archive and self.unpack.pattern(archive.name)
            sources.append({"options": source.model_dump(exclude_defaults=True), "in": unpacked})
        decoding = Decoding(
            config.audio.sample_rate,
            config.audio.channel,
            split.speed_perturb,
            _min_samples(config),
            config.filter.max_seconds,
            config.seed,
        )
        return {"sources": sources, "decoding": decoding}

    def _define_chunk_steps(self) -> None:
        config, step = self._config, self._flow.step
        shards, features = config.shards, config.features
        self.pack = step(
            "pack",
            "shards",
            codec=shards.codec,
            utterances=shards.utterances,
            metadata=config.metadata,
        )
        self.measure = step("measure", "audio")
        self.features_read_shards = shards.enabled and shards.codec != "opus"
        options = features.model_dump(exclude={"enabled", "compress"})
        self.extract = step(
            "extract",
            "features",
            options=options | {"engine": features.resolved_engine},
            keep=features.enabled,
            compress=features.compress and features.enabled,
            # Whichever job decodes first finds out what a chunk holds.
            is_first=not shards.enabled,
        )
        self.computed = self.extract.pattern("{audio}")
        self.decoded = self.measure.pattern("{audio}")
        if shards.enabled:
            self.decoded = self.pack.pattern("{audio}-{labels}")
        elif config.computes_features:
            self.decoded = self.computed

    def _define_lists(self) -> None:
        config, step = self._config, self._flow.step
        rate, features = config.audio.sample_rate, config.features
        common: dict[str, Any] = {"enabled": bool(config.splits), "decoded": self.decoded}
        self.account = step(
            "account", "lists", **common, sample_rate=rate, max_rejected=config.filter.max_rejected
        )
        # Only what decides the number of frames, so that other feature settings leave these be.
        framing = features.model_dump(include={"frame_length", "frame_shift", "snip_edges"})
        self.split_lists = step(
            "split_lists",
            "lists",
            **common,
            absolute_root=self._absolute_root,
            working_directory=os.getcwd(),
            sample_rate=rate,
            channel=config.audio.channel,
            codec=config.shards.codec if config.shards.enabled else None,
            metadata=config.metadata,
            framing=framing or {"type": features.type},
        )
        self.leakage = step(
            "leakage",
            "lists",
            **common,
            splits=config.training_splits,
            fail_on=sorted(config.leakage.fail_on),
        )
        self.feature_lists = step(
            "feature_lists",
            "features",
            enabled=features.enabled,
            computed=self.computed,
            absolute_root=self._absolute_root,
            frame_shift=features.frame_shift_seconds(rate),
        )

    def _define_statistics(self) -> None:
        config, step = self._config, self._flow.step
        modes = set(config.cmvn.modes if config.splits else ())
        self.global_cmvn = step(
            "global_cmvn",
            "cmvn",
            enabled="global" in modes,
            computed=self.computed,
            splits=config.training_splits,
        )
        self.split_cmvn = step(
            "split_cmvn",
            "cmvn",
            enabled=bool(modes - {"global"}),
            computed=self.computed,
            absolute_root=self._absolute_root,
            modes=sorted(modes - {"global"}),
        )

    def _define_text(self) -> None:
        config, step = self._config, self._flow.step
        self.fit_vocab = step(
            "fit_vocab",
            "vocab",
            enabled=bool(config.splits),
            decoded=self.decoded,
            splits=config.training_splits,
            seed=config.seed,
            options=config.vocab.model_dump(exclude_defaults=True),
            files=[file_state(path) for path in config.vocab.files()],
        )
        self.token_ids = step(
            "token_ids",
            "tokens",
            decoded=self.decoded,
            absolute_root=self._absolute_root,
            working_directory=os.getcwd(),
        )
        self.feature_tokens = step(
            "feature_tokens", "tokens", enabled=config.features.enabled, dim=config.features.dim
        )


def _min_samples(config: Config) -> int:
    """An utterance with no frame would be missing from the features, so it is too short."""
    rate = config.audio.sample_rate
    return max(round(config.filter.min_seconds * rate), config.features.min_samples(rate))
