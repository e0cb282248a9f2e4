"""Long recordings whose clips have known times: a real reading, and synthetic voices in noise."""

import json
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 16000
LEVEL = 0.05
LJ_CLIPS, LJ_SNR = 32, 30
MUSIC_SECONDS = 6


def make_recordings(lj: Path, work: Path) -> list[str]:
    """Write NAME.wav, NAME.clean.wav and NAME.clips.json unless they are there; give the names."""
    readings = {"lj": (lj_clips(lj), LJ_SNR, (0.0, 0.0))}
    for section in Path(__file__).with_name("readings.txt").read_text().split("# ")[1:]:
        heading, *sentences = section.splitlines()
        name, voice, snr = heading.split()
        readings[name] = (_piper_clips(voice, sentences), int(snr), (0.15, 0.6))
    for seed, (name, (clips, snr, pauses)) in enumerate(readings.items()):
        if not (work / f"{name}.clips.json").exists():
            _join(list(clips), snr, pauses, np.random.default_rng(seed), work / name)
    return list(readings)


def lj_clips(folder: Path):
    for line in (folder / "metadata.csv").read_text(encoding="utf-8").splitlines()[:LJ_CLIPS]:
        key, *_, text = line.split("|")
        yield text, soxr.resample(*soundfile.read(next(folder.glob(f"wavs/{key}.*"))), RATE)


def _piper_clips(file: str, sentences: list[str]):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    onnxruntime.set_seed(0)
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json"))
    )
    for sentence in sentences:
        chunks = list(voice.synthesize(sentence))
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        yield sentence, soxr.resample(samples, chunks[0].sample_rate, RATE)


def _music(random: np.random.Generator) -> np.ndarray:
    """Plucked chords, as loud as the speech."""
    time = np.arange(RATE // 4) / RATE
    notes = 220 * 2 ** (random.choice([0, 2, 4, 7, 9, 12, 16], (MUSIC_SECONDS * 4, 3, 1)) / 12)
    tones = sum(np.sin(2 * np.pi * notes * partial * time) / partial for partial in range(1, 6))
    music = (tones.sum(axis=1) * np.exp(-8 * time)).ravel()
    return music * LEVEL / music.std()


def _join(clips, snr, pauses, random, stem: Path) -> None:
    gain = LEVEL / np.concatenate([samples for _, samples in clips]).std()
    parts, listed = [], []
    for number, (text, samples) in enumerate(clips):
        if number in (0, len(clips) // 2):
            parts += [np.zeros(RATE // 2), _music(random), np.zeros(RATE // 2)]
        start = sum(map(len, parts)) / RATE
        listed.append({"text": text, "start": start, "end": start + len(samples) / RATE})
        parts += [samples * gain, np.zeros(round(random.uniform(*pauses) * RATE))]
    clean = np.concatenate([*parts, np.zeros(RATE // 2)])
    noise = random.normal(0, LEVEL * 10 ** (-snr / 20), len(clean))
    soundfile.write(f"{stem}.clean.wav", clean, RATE)
    soundfile.write(f"{stem}.wav", clean + noise, RATE)
    Path(f"{stem}.clips.json").write_text(json.dumps(listed))
