"""Finding the CMVN statistics of an utterance: global ones, its speaker's or its own."""

from collections.abc import Iterator

import numpy as np

from arkwright.cmvn_tools.specifiers import is_specifier, parse_read
from arkwright.cmvn_tools.streams import Streams
from arkwright.cmvn_tools.table_reader import read_table
from arkwright.errors import ArkwrightError
from arkwright.formats.binary import located
from arkwright.formats.cmvn import checked, load_global
from arkwright.formats.tables import read_keyed, speakers_by_utterance


class SpeakerMap:
    """The speaker of each utterance, from an `utt2spk` or a `spk2utt` file."""

    def __init__(self, path: str, by_speaker: bool, streams: Streams) -> None:
        # Kaldi's own programs take these files as `ark:FILE`.
        self.path = streams.protect(parse_read(path).name if is_specifier(path) else path)
        self.speakers = speakers_by_utterance(self.path, self._pairs(by_speaker))

    def _pairs(self, by_speaker: bool) -> Iterator[tuple[int, str, str]]:
        for number, key, rest in read_keyed(self.path):
            fields = [field.decode() for field in rest.encode().split()]
            if not fields or (len(fields) > 1 and not by_speaker):
                form = "SPEAKER UTTERANCE..." if by_speaker else "UTTERANCE SPEAKER"
                raise ArkwrightError(f"{self.path}:{number}: expected {form} on the line of {key}")
            yield from ((number, it, key) if by_speaker else (number, key, it) for it in fields)

    def __getitem__(self, utterance: str) -> str:
        if utterance not in self.speakers:
            raise ArkwrightError(f"the utterance {utterance} is missing from {self.path}")
        return self.speakers[utterance]


class GlobalStatistics:
    def __init__(self, path: str, streams: Streams) -> None:
        self._stats = load_global(streams.protect(path))

    def __getitem__(self, utterance: str) -> np.ndarray:
        return self._stats


class StatisticsTable:
    """Statistics by speaker, given one of the two maps; otherwise by utterance."""

    def __init__(
        self,
        specifier: str,
        filetype: str,
        streams: Streams,
        utt2spk: str | None = None,
        spk2utt: str | None = None,
    ) -> None:
        self._specifier = specifier
        map_path = utt2spk or spk2utt
        self._speakers = SpeakerMap(map_path, not utt2spk, streams) if map_path else None
        self._table = {}
        for key, signal in read_table(specifier, filetype, streams, np.float64):
            with located(f"{specifier}, key {key}"):
                self._table[key] = checked(signal.values)

    def __getitem__(self, utterance: str) -> np.ndarray:
        key = utterance if self._speakers is None else self._speakers[utterance]
        if key not in self._table:
            hint = "; statistics by speaker need utt2spk or spk2utt" if key is utterance else ""
            raise ArkwrightError(f"{self._specifier} has no statistics for {key}{hint}")
        return self._table[key]
