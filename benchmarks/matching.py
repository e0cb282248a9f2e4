"""Time and memory of matching hours of recognised words with their transcript, without a model.

python benchmarks/matching.py [--hours 1 10]
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from random import Random
from string import ascii_lowercase

from common import one_core, print_table

from arkwright.recognition.matching import cut_by_transcript
from arkwright.recognition.words import Word

VOCABULARY = 30_000
MISHEARD, FAULTY, NUMERALS = 0.1, 0.02, 0.05


def reading(hours: float, random: Random) -> tuple[list[str], list[Word]]:
    """Sentences of words with Zipf's frequencies; some are skipped, added or read twice."""
    words = [
        "".join(random.choices(ascii_lowercase, k=2 + rank.bit_length() // 3 + rank % 2))
        for rank in range(VOCABULARY)
    ]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    lines, heard, now = [], [], 0.0
    while now < hours * 3600:
        said = random.choices(words, cum_weights=weights, k=random.randint(5, 30))
        written = list(said)
        if random.random() < NUMERALS:
            written[2:4] = [str(random.randint(11, 99))]
        if random.random() > FAULTY:
            lines.append(" ".join(written) + ".")
        for _ in range(random.choices([0, 1, 2], [FAULTY, 1, FAULTY])[0]):
            for word in said:
                spelt = word[:-1] + "e" if random.random() < MISHEARD else word
                heard.append(Word(spelt.upper(), now, now + 0.055 * len(word)))
                now = heard[-1].end + random.choices([0.06, 0.3], [9, 1])[0]
            now += 0.5
    return lines, heard


def measure(hours: float, wrong: bool) -> tuple[float, int, float, float]:
    lines, heard = reading(hours, Random(0))
    if wrong:
        words = " ".join(lines).split()
        lines = Random(1).sample(words, len(words))
    text, duration = " ".join(lines), heard[-1].end + 1
    start = time.process_time()
    pieces = cut_by_transcript(text, heard, duration, 2, 30).pieces
    seconds = time.process_time() - start
    kept = sum(piece.end - piece.start for piece in pieces) / duration
    return seconds, len(heard), kept, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(hours: float, wrong: bool) -> tuple[float, int, float, float]:
    with ProcessPoolExecutor(1) as process:
        return process.submit(measure, hours, wrong).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    arguments = parser.parse_args()
    one_core()
    rows = []
    for kind, wrong in (("Faulty", False), ("Wrong", True)):
        first = None
        for hours in arguments.hours:
            runs = (in_new_process(hours, wrong) for _ in range(arguments.rounds))
            seconds, words, kept, peak = min(runs)
            first = first or seconds
            cost = f"{seconds:.2f}", f"{seconds / first:.1f}", f"{peak:.0f}"
            rows.append((kind, f"{hours:g}", f"{words:,}", f"{kept:.0%}", *cost))
    print_table(["Transcript", "Hours", "Words", "Kept", "Seconds", "Growth", "Peak MB"], rows)


if __name__ == "__main__":
    main()
