"""How well recordings are cut by faulty transcripts and cues, and wrong transcripts are found.

python benchmarks/segmenting.py LJ_FOLDER [--work FOLDER]

LJ_FOLDER has metadata.csv and wavs/, as LJ Speech does; its first 32 clips are used. Synthesis and
the model's output are kept in --work, if it is given.
"""

import argparse
from collections import defaultdict
from itertools import permutations, product
from pathlib import Path
from random import Random

import numpy as np
from aligning.faults import FAULTS
from aligning.hearing import CTC, heard_clips, heard_words
from aligning.peers import PEERS
from aligning.recordings import make_recordings
from aligning.truth import Truth
from common import print_table, scratch_folder

from arkwright.reasons import Reason
from arkwright.recognition.compare import error_rate
from arkwright.recognition.matching import cut_by_transcript, mend_cues
from arkwright.recognition.words import Piece

LIMITS = 2, 30
CHECK_THRESHOLD = 0.3
# The error of a cue's time, from the time and a source of chance.
CUE_FAULTS = {
    "Loose by up to 1 s": lambda time, random: random.uniform(-1, 1),
    "Shifted by 7 s": lambda time, random: 7,
    "Drifting by 4%": lambda time, random: 0.04 * time,
}


def figures(seconds: np.ndarray) -> np.ndarray:
    return 100 * seconds[::2] / np.maximum(seconds[1::2], 1e-9)


def cell(seconds: np.ndarray) -> str:
    return "{:.1f} / {:.1f}".format(*figures(seconds))


def transcripts(truths: dict[str, Truth], seeds: range):
    for fault, name, seed in product(FAULTS, truths, seeds):
        others = [line for other in truths if other != name for line in truths[other].lines]
        yield fault, name, FAULTS[fault](truths[name].lines, others, Random(f"{name}{seed}"))


def totals(truths, cases, found, listen: bool) -> dict[str, np.ndarray]:
    """Seconds by fault, by recording and in all."""
    sums = defaultdict(int)
    for (fault, name, lines), pieces in zip(cases, found, strict=True):
        seconds = truths[name].score([piece[:3] for piece in pieces], lines, listen)
        for row in (fault, name, "Together"):
            sums[row] = sums[row] + seconds
    return sums


def best_totals(truths, cases, found, listen: bool) -> dict[str, np.ndarray]:
    """A peer's lines are dropped below the one score that gives the best sum of the two figures."""
    scores = [line[3] for lines in found for line in lines]
    tries = (
        totals(truths, cases, [[it for it in lines if it[3] >= least] for lines in found], listen)
        for least in np.quantile(scores, np.linspace(0, 0.3, 16))
    )
    return max(tries, key=lambda sums: figures(sums["Together"]).sum())


def by_transcript(work: Path, truths, heard, seeds: range, with_peers: bool) -> None:
    cases = list(transcripts(truths, seeds))
    ours = [
        cut_by_transcript(" ".join(lines), heard[name], truths[name].duration, *LIMITS).pieces
        for _, name, lines in cases
    ]
    peers = {
        peer: [align(work, name, lines) for _, name, lines in cases]
        for peer, align in PEERS.items()
        if with_peers
    }
    for listen, title in ((True, "With quiet cuts"), (False, "By the words alone")):
        columns = [totals(truths, cases, ours, listen)]
        columns += [best_totals(truths, cases, found, listen) for found in peers.values()]
        rows = [(row, *(cell(it[row]) for it in columns)) for row in (*FAULTS, "Together", *truths)]
        print_table([title, "Arkwright", *peers], rows)


def by_cues(truths, heard, seeds: range) -> None:
    rows = []
    for fault, error in CUE_FAULTS.items():
        given = mended = 0
        for (name, truth), seed in product(truths.items(), seeds):
            random = Random(seed)
            cues = [
                Piece(*(t + error(t, random) for t in (clip["start"], clip["end"])), clip["text"])
                for clip in truth.clips
            ]
            found = mend_cues(cues, heard[name], truth.duration).cues
            given += truth.score([cue[:3] for cue in cues], truth.lines)
            mended += truth.score([it[:3] for it in found if isinstance(it, Piece)], truth.lines)
        rows.append((fault, cell(given), cell(mended)))
    print_table(["Cues", "As given", "Mended"], rows)


def wrong_transcripts(truths, heard) -> None:
    pairs, refused = list(permutations(truths, 2)), 0
    for name, other in pairs:
        text, duration = " ".join(truths[other].lines), truths[name].duration
        left_out = cut_by_transcript(text, heard[name], duration, *LIMITS).left_out
        refused += [it.reason for it in left_out] == [Reason.WRONG_TRANSCRIPT]
    print(f"Transcripts of another recording refused whole: {refused} of {len(pairs)}\n")


def check(work: Path, truths) -> None:
    rates = defaultdict(list)
    for name, truth in truths.items():
        for line, heard in zip(truth.lines, heard_clips(work, name), strict=True):
            (written,) = FAULTS["Numerals"]([line], [], None)
            words = written.split()
            half = len(words) // 2
            texts = {
                "Right": [written],
                "Swapped": FAULTS["Numerals"](set(truth.lines) - {line}, [], None),
                "Halved": [" ".join(words[:half]), " ".join(words[half:])],
            }
            for kind, some in texts.items():
                rates[kind] += [error_rate(text, heard) for text in some]
    rows = [
        (
            kind,
            len(its),
            sum(it >= CHECK_THRESHOLD for it in its),
            f"{min(its):.2f} to {max(its):.2f}",
        )
        for kind, its in rates.items()
    ]
    print_table(["Transcript", "Count", f"Dropped at {CHECK_THRESHOLD}", "`asr_cer`"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lj", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="transcripts for each fault")
    parser.add_argument("--model", default=CTC, help="another model, which runs without peers")
    arguments = parser.parse_args()
    with scratch_folder() as scratch:
        (work := arguments.work or scratch).mkdir(parents=True, exist_ok=True)
        names, seeds = make_recordings(arguments.lj, work), range(arguments.seeds)
        for name in names:
            heard_words(work, name)  # The reference times need the CTC model's emissions.
        heard = {name: heard_words(work, name, arguments.model) for name in names}
        truths = {name: Truth(work, name) for name in names}
        minutes = sum(truth.duration for truth in truths.values()) / 60
        print(f"{minutes:.1f} minutes. Per cent of output that is right / of right speech kept\n")
        by_transcript(work, truths, heard, seeds, arguments.model == CTC)
        by_cues(truths, heard, seeds)
        wrong_transcripts(truths, heard)
        if arguments.model == CTC:
            check(work, truths)


if __name__ == "__main__":
    main()
