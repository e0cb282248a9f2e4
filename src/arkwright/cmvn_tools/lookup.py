"""Finding the CMVN statistics of an utterance: global ones, its speaker's or its own."""

from collections.abc import Callable, Iterator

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


def open_statistics(
    name: str,
    table_type: str | None,
    streams: Streams,
    utt2spk: str | None = None,
    spk2utt: str | None = None,
) -> Callable[[str], np.ndarray]:
    """From a file of global statistics; or with a `table_type`, the table that `name` specifies.

    A table is by speaker, given one of the two maps, and otherwise by utterance.
    """
    if table_type is None:
        stats = load_global(streams.protect(name))
        return lambda utterance: stats
    map_path = utt2spk or spk2utt
    speakers = SpeakerMap(map_path, not utt2spk, streams) if map_path else None
    table = {}
    for key, signal in read_table(name, table_type, streams, np.float64):
        with located(f"{name}, key {key}"):
            table[key] = checked(signal.values)

    def look_up(utterance: str) -> np.ndarray:
        if (key := utterance if speakers is None else speakers[utterance]) not in table:
            hint = "" if map_path else "; statistics by speaker need utt2spk or spk2utt"
            raise ArkwrightError(f"{name} has no statistics for {key}{hint}")
        return table[key]

    return look_up
