"""The README's example as it is printed, and labelling with a real recogniser."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from workflow_support import ROOT, read_jsonl, read_manifest

from arkwright.audio.source import AudioSource
from arkwright.audio.stretches import map_stretches
from arkwright.loader import SpeechLoader
from arkwright.recognition.compare import error_rate
from arkwright.recognition.labelling import transcribe
from arkwright.recognition.models import RecogniserOptions, identify
from arkwright.recognition.voice import cut_by_voice, detector_version
from arkwright.recognition.words import Word
from arkwright.speech.heard.cache import Cache, line_name, model_name
from arkwright.speech.heard.files import Track
from arkwright.speech.heard.listen import RecogniseSettings, find_voice, recognise
from arkwright.speech.heard.survey import samples_hash
from arkwright.speech.plan.files import write_part
from arkwright.store.file_states import file_state
from arkwright.store.job import Job, Order

pytestmark = pytest.mark.models
RATE = 16000
UNSPOKEN = "Nobody read this sentence about the eleven purple giraffes."


@pytest.fixture(scope="module")
def sentences():
    """Samples and text."""
    (listing,) = ROOT.glob("demo/librispeech/train/101/*/*.trans.txt")
    lines = (line.split(" ", 1) for line in listing.read_text().splitlines())
    return [
        (soundfile.read(listing.with_name(f"{key}.flac"))[0], f"{text.capitalize()}.")
        for key, text in lines
    ]


def write_joined(path, sentences, pause):
    path.parent.mkdir(exist_ok=True)
    padded = [np.pad(samples, round(pause / 2 * RATE)) for samples, _ in sentences]
    soundfile.write(path, np.concatenate(padded), RATE)


def test_the_readme_turns_an_audiobook_into_shards(tmp_path, sentences):
    write_joined(tmp_path / "books/chapter1.mp3", sentences[:3], pause=1)
    texts = [text for _, text in sentences[1:3]]
    (tmp_path / "books/chapter1.txt").write_text("\n".join([texts[0], UNSPOKEN, texts[1]]))
    section = (ROOT / "README.md").read_text().partition("## From audiobooks to shards")[2]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    done = subprocess.run(["bash", "-ec", script], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    assert "speech_without_text" in done.stdout
    train = tmp_path / "audiobooks/results/train"
    manifest = read_manifest(train)
    assert " ".join(row["text"] for row in manifest.values()) == " ".join(texts)
    assert all(row["asr_cer"] < 0.25 for row in manifest.values())
    assert UNSPOKEN in [it["text"] for it in read_jsonl(train / "rejects.jsonl")]
    keys = [key for batch in SpeechLoader(str(train / "shards.list")) for key in batch["keys"]]
    assert sorted(keys) == list(manifest)


def test_what_whisper_and_the_voice_detector_hear_passes_through_the_cache(tmp_path, sentences):
    """The jobs run in this process, as a process of their own would import torch again."""
    write_joined(path := tmp_path / "news.flac", sentences[:2], pause=3)
    options = RecogniserOptions(model="openai/whisper-tiny", language="en")
    track, state = Track(AudioSource(str(path)), "mix", True), file_state(str(path))
    [(span, hashed)] = map_stretches(samples_hash, *track)
    seconds, found = soundfile.info(path).duration, []
    listeners = {recognise: (identify(options), "en"), find_voice: (detector_version(),)}
    for listener, version in listeners.items():
        model, record = model_name(*version), tmp_path / f"{listener.__name__}.record"
        order = Order("step", "stage", str(tmp_path), str(record), {}, {}, {}, {}, {})
        job = Job(order, RecogniseSettings(options))
        listener(job, write_part(job, (model, [(track, state, [(span, seconds, hashed)])])))
        found.append(Cache([record], {line_name(model, hashed)}).read(model, hashed))
    words, speech = [Word(*it) for it in found[0]], found[1]
    pieces, _ = transcribe(cut_by_voice(speech, seconds, 1, 30, words), words, speech)
    for piece, (_, text) in zip(pieces, sentences[:2], strict=True):
        assert error_rate(text, piece.text) < 0.25
