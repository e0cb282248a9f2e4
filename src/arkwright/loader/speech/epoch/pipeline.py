"""The steps that turn one fetched sample into an example, in their order."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from arkwright.audio.convert import convert, to_float
from arkwright.errors import ConfigError
from arkwright.features.engines import Engine, make_engine
from arkwright.hashing import stable_hash
from arkwright.loader.base import Batch
from arkwright.loader.speech.augment import spectral, waveform
from arkwright.loader.speech.augment.distortions import distort
from arkwright.loader.speech.augment.resources import Normaliser, Recordings
from arkwright.loader.speech.counts import EpochCounts
from arkwright.loader.speech.epoch.labels import Labeller
from arkwright.loader.speech.epoch.measures import longest_allowed, may_crop
from arkwright.loader.speech.epoch.padding import Processed, pad_batch
from arkwright.loader.speech.sample import MATRIX, Sample, SampleError
from arkwright.loader.speech.sources.reading import Fetched, decode

# A generator for each step, so that switching one step on leaves the others' draws as they were.
Random = Callable[[str], np.random.Generator]


class Pipeline:
    def __init__(self, labeller: Labeller, seed: int) -> None:
        options = self.options = labeller.options
        self.labeller, self.seed = labeller, seed
        rate = options.audio.sample_rate
        self._responses = Recordings(options.reverb.recordings, rate) if options.reverb else ()
        self._noises = Recordings(options.noise.recordings, rate) if options.noise else ()
        self._normalise = Normaliser(options.cmvn) if options.cmvn else None
        self._process_id = os.getpid()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _process_id=os.getpid())

    def make_batch(
        self, samples: Sequence[Fetched], entries: np.ndarray, epoch: int, counts: EpochCounts
    ) -> Batch:
        """An empty dict if every sample is skipped."""
        examples = []
        for sample, entry in zip(samples, entries, strict=True):
            try:
                if isinstance(sample, SampleError):
                    raise sample
                examples.append(self._process(sample, entry, epoch, counts))
            except SampleError as error:
                counts.skip(error)
        return pad_batch(examples, self.options) if examples else {}

    def _process(self, sample: Sample, entry: Any, epoch: int, counts: EpochCounts) -> Processed:
        """`entry` holds what was drawn when the epoch was planned. Raises SampleError."""
        use = f"{epoch} {entry['copy']} {sample.key}"

        def random(step: str) -> np.random.Generator:
            return np.random.default_rng(stable_hash(self.seed, use, step))

        labels = self.labeller.label(sample)
        prompt = self.labeller.prompts[labels.prompt_list][entry["prompt"]]
        samples = feats = None
        if sample.kind == MATRIX:
            feats = self._crop(sample.data, sample.rate, sample, random)
        else:
            samples = self._waveform(sample, float(entry["speed"]), random, counts)
            if self.options.features:
                if self.options.features.device == "cuda":
                    self._refuse_forked_worker()
                zeros = self.options.trailing_zeros
                feats = self._engine.compute(np.pad(samples, (0, zeros)) if zeros else samples, use)
        if feats is not None:
            feats = self._features(feats, sample, random)
        wants_pcm = self.options.gives_pcm or self.options.pad.wenet
        pcm = to_float(samples) if samples is not None and wants_pcm else None
        return Processed(sample.key, sample.fields, labels, prompt, feats, pcm)

    def _waveform(
        self, sample: Sample, speed: float, random: Random, counts: EpochCounts
    ) -> np.ndarray:
        options, rate = self.options, self.options.audio.sample_rate
        clip = decode(sample, options.audio.channel)
        if clip.instead_of_mix is not None:
            counts.cancelling = sample.key
        samples = convert(clip.samples, clip.sample_rate, rate, speed)
        samples = self._crop(samples, rate, sample, random)
        if not len(samples):
            raise sample.error("too_short", "no samples are left after resampling")
        if options.distortion:
            samples = distort(to_float(samples), options.distortion, random("distortion"))
        if reverb := options.reverb:
            samples = to_float(samples)
            samples = waveform.reverberate(samples, self._responses, reverb, random("reverb"))
        if noise := options.noise:
            samples = waveform.add_noise(to_float(samples), self._noises, noise, random("noise"))
        if options.dither:
            samples = waveform.dither(to_float(samples), options.dither, random("dither"))
        return samples if samples.dtype == np.int16 else samples.clip(-1, 1)

    def _features(self, feats: np.ndarray, sample: Sample, random: Random) -> np.ndarray:
        options = self.options
        if not len(feats):
            raise sample.error("too_short", "the audio is too short for one frame")
        if self._normalise:
            feats = self._normalise(feats, sample)
        steps: tuple[tuple[Callable[..., np.ndarray], Any], ...] = (
            (spectral.dither_features, options.feature_dither),
            (spectral.substitute, options.substitution),
            (spectral.warp_time, options.time_warp),
            (spectral.mask, options.masks),
            (spectral.trim_tail, options.trim),
        )
        for step, settings in steps:
            if settings:
                feats = step(feats, settings, random(step.__name__))
        return feats

    def _crop(self, values: np.ndarray, rate: float, sample: Sample, random: Random) -> np.ndarray:
        if not may_crop(sample, self.options.filter):
            return values
        return waveform.crop(values, longest_allowed(rate, self.options.filter), random("crop"))

    def _refuse_forked_worker(self) -> None:
        """A forked rank may still use CUDA, if it was started before its parent did."""
        data = sys.modules.get("torch.utils.data")
        if os.getpid() != self._process_id and data and data.get_worker_info():
            raise ConfigError(
                "features.device is cuda, which cannot work in a forked worker. Pass num_workers=0 "
                'or multiprocessing_context="spawn", or set features.device to cpu.'
            )

    @cached_property
    def _engine(self) -> Engine:
        assert self.options.features is not None
        return make_engine(self.options.features, self.options.audio.sample_rate, self.seed)
