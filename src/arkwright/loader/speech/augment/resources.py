"""The files that steps draw on: noises, impulse responses and CMVN statistics."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arkwright.audio.convert import convert, to_float
from arkwright.audio.decode import read_clip
from arkwright.audio.source import AudioSource
from arkwright.corpora.fetch.urls import public
from arkwright.errors import ArkwrightError
from arkwright.features import cmvn
from arkwright.formats.ark import Location, load_matrix
from arkwright.formats.binary import located
from arkwright.formats.cmvn import checked, load_global
from arkwright.formats.tables import load_keyed
from arkwright.formats.textfile import read_lines
from arkwright.loader.speech.options import NormOptions
from arkwright.loader.speech.sample import Sample
from arkwright.loader.speech.sources.published import on_disk
from arkwright.loader.speech.sources.storage import path_and_offset

_KEPT_SAMPLES = 16 << 20


class Recordings(Sequence[np.ndarray]):
    """The recordings of a list, at one rate. They are decoded when drawn, and a few are kept."""

    def __init__(self, path: Path, sample_rate: int) -> None:
        if ".scp" in path.name.lower():
            locations = list(load_keyed(path).values())
        else:
            locations = [line.strip() for _, line in read_lines(path)]
        if not locations:
            raise ArkwrightError(f"{path} lists no recordings.")
        self._sources = [AudioSource(*path_and_offset(location)) for location in locations]
        self._sample_rate = sample_rate
        self._kept: dict[int, np.ndarray] = {}
        self._room = _KEPT_SAMPLES

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, number: Any) -> Any:
        if number in self._kept:
            return self._kept[number]
        # The mean of a microphone array's channels would be no real room's response.
        clip = read_clip(self._sources[number], channel=0)
        samples = to_float(convert(clip.samples, clip.sample_rate, self._sample_rate))
        if not samples.any():
            raise ArkwrightError(f"{self._sources[number].location} holds only silence.")
        if len(samples) <= self._room:
            self._kept[number] = samples
            self._room -= len(samples)
        return samples


class Normaliser:
    """CMVN with the statistics of the corpus, of the speaker or of the utterance itself."""

    def __init__(self, options: NormOptions) -> None:
        self._options, self._name = options, public(str(options.path))
        if options.path and options.mode == "global":
            with on_disk(options.path) as path:
                self._global = load_global(path)
        elif options.path:
            self._speakers = load_keyed(options.path)
            # Read now, as a rerun writes cmvn.ark anew, and the old offsets would mean others.
            places = map(Location.parse, self._speakers.values())
            arks = {place.path for place in places if place.offset}
            self._arks = {ark: Path(ark).read_bytes() for ark in filter(os.path.isfile, arks)}

    def __call__(self, feats: np.ndarray, sample: Sample) -> np.ndarray:
        stats = self._statistics(feats, sample)
        with located(f"{self._name}, key {sample.key}", ArkwrightError):
            return cmvn.apply(feats, stats, norm_vars=self._options.norm_vars)

    def _statistics(self, feats: np.ndarray, sample: Sample) -> np.ndarray:
        if self._options.mode == "global":
            return self._global
        if self._options.mode == "utterance":
            return cmvn.statistics(feats)
        # As in Kaldi, an utterance of unknown speaker is a speaker of its own.
        speaker = str(sample.fields.get("speaker", sample.key))
        if speaker not in self._speakers:
            raise sample.error("unknown_speaker", f"{self._name} lacks {speaker}")
        return checked(load_matrix(self._speakers[speaker], self._arks))
