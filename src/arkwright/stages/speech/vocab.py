"""The vocabulary and the speaker table, from the training splits."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from arkwright.stages.job import Job
from arkwright.stages.speech.accepted import use_decoded
from arkwright.stages.speech.chunk_index import read_tally
from arkwright.stages.speech.plan_files import Chunk, perturbed, read_keys, read_labels, read_plan
from arkwright.text.build import build_tokenizer
from arkwright.text.options import VocabOptions


def write_vocab(job: Job) -> None:
    training, folder = _TrainingLabels(job), job.root / "vocab"
    with tempfile.TemporaryDirectory() as scratch:
        options = VocabOptions.parse(job.settings["options"])
        tokenizer = build_tokenizer(options, training.texts, Path(scratch), job.settings["seed"])
        for file in sorted(Path(scratch).iterdir()):
            job.write(folder / file.name, file.read_bytes())
    job.record.facts["size"] = len(tokenizer)
    lines = (f"{speaker} {number}" for number, speaker in enumerate(training.speakers()))
    job.write_lines(folder / "speakers.txt", lines)


class _TrainingLabels:
    """A pass over the texts notes the speakers too, so that they need no pass of their own."""

    def __init__(self, job: Job) -> None:
        self._job, self._plan = job, read_plan(job.root)
        self._speakers: set[str] = set()
        self._has_all_speakers = False

    def texts(self) -> Iterator[str]:
        for name in self._job.settings["splits"]:
            for chunk in self._plan[name].chunks:
                yield from self._read(chunk, self._plan[name].speeds)
        self._has_all_speakers = True

    def speakers(self) -> list[str]:
        if not self._has_all_speakers:  # a vocabulary that is given reads no text
            for _ in self.texts():
                pass
        return sorted(self._speakers)

    def _read(self, chunk: Chunk, speeds: list[float]) -> list[str]:
        labels = read_labels(self._job.root, chunk.labels)
        positions = read_tally(use_decoded(self._job, chunk)).positions
        names = {speaker for at in positions if (speaker := labels[at].speaker)}
        # As in Kaldi, an utterance of unknown speaker is a speaker of its own.
        if nameless := [at for at in positions if not labels[at].speaker]:
            names.update(map(read_keys(self._job.root, chunk.audio).__getitem__, nameless))
        self._speakers.update(perturbed(name, speed) for name in names for speed in speeds)
        return [text for at in positions if (text := labels[at].text) is not None]
