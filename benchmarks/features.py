"""Feature speed on one core against Lhotse, torchaudio, Kaldi and torch.stft.

Every program gets the same utterances of 2 to 15 s, already in memory in the type it prefers.
Programs take turns, and the best round of each counts. Kaldi is a separate process: it reads a wave
archive from the page cache and discards its output, and the time it takes to start is subtracted.
"""

import argparse
import io
import os
import subprocess
import sys
import time
import wave

from common import RATE, kaldi_folder, one_core, print_table, scratch_folder, speech

from arkwright.features.engines import make_engine
from arkwright.features.mel import slaney_filters
from arkwright.features.options import FeatureOptions


def utterances(seconds):
    clips = []
    while seconds > 0:
        length = 2 + 13 * (len(clips) * 0.618 % 1)
        clips.append(speech(length, seed=len(clips)))
        seconds -= length
    return clips


def timed(function, inputs):
    def run():
        start = time.perf_counter()
        for item in inputs:
            function(item)
        return time.perf_counter() - start

    return run


def ours(clips, **options):
    engine = make_engine(FeatureOptions(**options), RATE)

    def drain(items):
        for _ in engine.stream(items):
            pass

    return timed(drain, [[(str(index), clip) for index, clip in enumerate(clips)]])


def kaldi(archive, program, *arguments):
    """None where Kaldi is not installed."""
    folder = kaldi_folder()
    if folder is None:
        print(f"{program} is left out: put it on PATH or set KALDI_BIN", file=sys.stderr)
        return None

    def extract(source):
        command = [folder / program, "--dither=0", *arguments, f"ark:{source}", f"ark:{os.devnull}"]
        # Kaldi counts an empty archive as a failure.
        subprocess.run(command, stderr=subprocess.DEVNULL, check=source == archive)

    return lambda: timed(extract, [archive])() - timed(extract, [os.devnull])()


def write_wave_archive(path, clips):
    with path.open("wb") as archive:
        for index, clip in enumerate(clips):
            content = io.BytesIO()
            with wave.open(content, "wb") as file:
                file.setparams((1, 2, RATE, len(clip), "NONE", ""))
                file.writeframes(clip.tobytes())
            archive.write(b"%d " % index + content.getvalue())


def peers(clips, archive):
    import torch
    from lhotse import Fbank, FbankConfig
    from torchaudio.compliance import kaldi as compliance

    torch.set_num_threads(1)
    floats = [clip.astype("float32") / 32768 for clip in clips]
    tensors = [torch.from_numpy(clip).float()[None] for clip in clips]
    extractor, window = Fbank(FbankConfig(num_mel_bins=80)), torch.hann_window(400)
    filters = torch.from_numpy(slaney_filters(RATE, 400, 80)).float()

    def whisper(samples):
        spectrum = torch.stft(
            torch.from_numpy(samples), 400, 160, window=window, return_complex=True
        )
        # Much quicker than the usual abs() ** 2.
        power = spectrum.real.square() + spectrum.imag.square()
        decades = (filters @ power[:, :-1]).clamp(min=1e-10).log10()
        return (torch.maximum(decades, decades.max() - 8) + 4) / 4

    return {
        "fbank": {
            "Lhotse": timed(lambda x: extractor.extract(x, RATE), floats),
            "torchaudio": timed(lambda x: compliance.fbank(x, num_mel_bins=80), tensors),
            "Kaldi": kaldi(archive, "compute-fbank-feats", "--num-mel-bins=80"),
        },
        "mfcc": {
            "torchaudio": timed(compliance.mfcc, tensors),
            "Kaldi": kaldi(archive, "compute-mfcc-feats", "--use-energy=false"),
        },
        "whisper": {"torch.stft and a mel product": timed(whisper, floats)},
    }


def start_up(folder):
    """Seconds for a new process to give its first features, with an empty cache and a full one."""
    program = "import arkwright.features as f, numpy; f.fbank(numpy.zeros(400))"
    empty = {"NUMBA_CACHE_DIR": str(folder)}

    def run(source):
        subprocess.run([sys.executable, "-c", source], env=os.environ | empty, check=True)

    cases = {
        "First features, compiling the kernel": program,
        "First features, kernel cached": program,
        "`import numpy` alone": "import numpy",
        "`import numba` alone": "import numba",
    }
    return [(name, f"{timed(run, [source])():.2f}") for name, source in cases.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1800, help="audio in each round")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    one_core()
    clips = utterances(arguments.seconds)
    seconds = sum(map(len, clips)) / RATE
    rows = []
    with scratch_folder() as folder:
        write_wave_archive(folder / "waves.ark", clips)
        for kind, others in peers(clips, folder / "waves.ark").items():
            runs = {
                "Arkwright, native": ours(clips, type=kind),
                "Arkwright, torch on cpu": ours(clips, type=kind, engine="torch"),
                **{name: run for name, run in others.items() if run},
            }
            rounds = [[run() for run in runs.values()] for _ in range(arguments.rounds)]
            best = list(map(min, zip(*rounds, strict=True)))
            rows += [
                (kind, name, f"{seconds / taken:,.0f}", f"{taken / best[0]:.1f}")
                for name, taken in zip(runs, best, strict=True)
            ]
        print_table(["Feature", "Program", "Times real time", "Time over native"], rows)
        print_table(["New process", "Seconds"], start_up(folder))


if __name__ == "__main__":
    main()
