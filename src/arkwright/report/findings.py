"""What needs attention, found across all splits and ranked. Plain data: the page marks it up."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from arkwright.manifest.reader import Row
from arkwright.manifest.rejects import read_rejects
from arkwright.reasons import DELIBERATE
from arkwright.report.rejects import EXPLANATIONS
from arkwright.report.results import PairFacts, RunFacts, SpeechFacts, SplitFacts
from arkwright.report.survey.checks import CHECKS, Check, Level
from arkwright.report.survey.manifest import EXAMPLES
from arkwright.report.wording import counted, excerpt, kilohertz, listing, percent

_MOST_TOKENS, _SPLITS_NAMED, _LONGEST_HEADLINE = 12, 4, 160
_UNKNOWN_TO_FIX, _UNKNOWN_TO_CHECK = 0.05, 0.001
_LEAKS = {
    "audio": (Level.FIX, "Identical audio", "recording"),
    "keys": (Level.FIX, "Same keys", "key"),
    "speakers": (Level.CHECK, "Same speakers", "speaker"),
    "sentences": (Level.CHECK, "Same sentences", "sentence"),
}
_DUPLICATES = {
    "audio": (
        Level.CHECK,
        "Identical audio within a split",
        "These have the very samples of an earlier utterance, and so count several times.",
    ),
    "text": (
        Level.NOTE,
        "Repeated transcripts",
        "These have the text of an earlier utterance, apart from case. That is to be expected "
        "where speakers read the same prompts, or the texts are labels.",
    ),
}
_LEAK_ADVICE = "Scores on these splits will flatter the model, as it has met this in training."
# Their warnings say what the findings on leakage show.
_STEPS_SHOWN_ELSEWHERE = ("leakage", "parallel_split")


class Quote(NamedTuple):
    """Users' text, of which `limit` characters are shown."""

    text: str
    is_code: bool = False
    limit: int = 240
    times: int = 0


Cells = Sequence[str | list[Quote]]


class Finding(NamedTuple):
    level: Level
    title: str
    amount: str
    splits: list[str]
    """Where it was found, and how much of each split it is."""
    advice: str
    """`Backticks` mark code."""
    header: Sequence[str]
    rows: Sequence[Cells]
    total: int | None = None
    """How many rows a full list would have, if these are only examples."""
    worst: Row | None = None
    """An utterance to listen to."""
    setting: str = ""
    """The line of configuration that drops them."""

    @property
    def where(self) -> str:
        return listing(self.splits, _SPLITS_NAMED)

    @property
    def headline(self) -> str:
        return excerpt(f"{self.title}: {self.amount} ({self.where})", _LONGEST_HEADLINE)


def examine(results: RunFacts) -> tuple[list[Finding], list[str]]:
    """The findings, gravest first, and the names of the checks that ran and found nothing."""
    speech, pairs = results.speech, results.pairs
    has_text = any(split.survey.rates for split in speech)
    has_held_out = any(not split.is_training for split in speech) or any(
        split.overlap is not None for split in pairs
    )
    # Each check's name, whether there was anything for it to look at, and what it found.
    checks = [
        ("Leakage between splits", has_held_out, [*_leaks(results), *_pair_leaks(pairs)]),
        ("Rejects", True, [*_rejects(speech, "utterance"), *_rejects(pairs, "pair")]),
        *((it.title, _could_run(it, speech), [*_suspects(speech, it)]) for it in CHECKS),
        (_DUPLICATES["audio"][1], speech, [*_duplicates(speech, "audio")]),
        (_DUPLICATES["text"][1], has_text, [*_duplicates(speech, "text")]),
        ("Unknown tokens", has_text or pairs, [*_unknown_tokens(results)]),
        ("Upsampled audio", speech, [*_upsampled(results)]),
        ("Warnings from jobs", True, [*_warnings(results)]),
    ]
    findings = [finding for _, _, found in checks for finding in found]
    passed = [name for name, has_run, found in checks if has_run and not found]
    return sorted(findings, key=lambda finding: finding.level), passed


def _rejects(splits: Sequence[SplitFacts], noun: str) -> Iterator[Finding]:
    totals = sum((Counter(split.rejects) for split in splits), Counter[str]())
    for reason, total in totals.most_common():
        affected = [split for split in splits if reason in split.rejects]
        each = max(EXAMPLES // len(affected), 1)
        rows: list[Cells] = [
            [split.name, _code(one.key), _prose(one.detail), _code(one.source)]
            for split in affected[:EXAMPLES]
            for one in islice(read_rejects(split.folder / "rejects.jsonl", reason), each)
        ]
        meaning, remedy = EXPLANATIONS[reason]
        yield Finding(
            Level.NOTE if reason in DELIBERATE else Level.CHECK,
            f"Rejected: {meaning}",
            counted(total, noun),
            [f"{one.name} {percent(one.rejects[reason], one.read)}" for one in affected],
            f"{remedy} Each split's `rejects.jsonl` lists them all, as `{reason}`.",
            ["Split", "Key", "Detail", "Source"],
            rows,
            total,
        )


def _leaks(results: RunFacts) -> Iterator[Finding]:
    for kind, (level, title, noun) in _LEAKS.items():
        shared = [one for one in results.overlaps if one["kind"] == kind]
        if not shared:
            continue
        shared.sort(key=lambda one: -one["count"])
        show = _prose if kind == "sentences" else _code
        rows: list[Cells] = [
            [one["split"], one["training"], f"{one['count']:,}", show(*one["examples"])]
            for one in shared
        ]
        yield Finding(
            level,
            f"{title} in training and evaluation",
            counted(sum(one["count"] for one in shared), noun),
            list(dict.fromkeys(one["split"] for one in shared)),
            f"{_LEAK_ADVICE} Add `{kind}` to `leakage.fail_on` to make it an error.",
            ["Split", "Shares with", "Count", "Examples"],
            rows,
            setting=f"leakage: {{drop: [{kind}]}}",
        )


def _pair_leaks(splits: list[PairFacts]) -> Iterator[Finding]:
    shared = [(one, one.overlap) for one in splits if one.overlap and one.overlap["examples"]]
    if not shared:
        return
    rows: list[Cells] = [
        [
            split.name,
            *(f"{found[kind]:,}" if kind in found else "–" for kind in ("pairs", "src", "trg")),
            _code(*found["examples"]),
        ]
        for split, found in shared
    ]
    whole = sum(found.get("pairs", 0) for _, found in shared)
    halves = sum(found.get(side, 0) for _, found in shared for side in ("src", "trg"))
    yield Finding(
        Level.FIX if whole else Level.CHECK,
        "Same translation text in training and evaluation",
        counted(whole, "whole pair") if whole else counted(halves, "sentence"),
        [split.name for split, _ in shared],
        _LEAK_ADVICE,
        ["Split", "Pairs", "Sources", "Targets", "Examples"],
        rows,
    )


def _could_run(check: Check, splits: list[SpeechFacts]) -> bool:
    if check.needs_column:
        return any(check.needs_column in split.survey.filled for split in splits)
    return any(split.survey.rates or not check.needs_text for split in splits)


def _suspects(splits: list[SpeechFacts], check: Check) -> Iterator[Finding]:
    found = [
        (one, one.survey.suspects[check]) for one in splits if one.survey.suspects[check].count
    ]
    if not found:
        return
    every = ((badness, split.name, row) for split, some in found for badness, row in some.worst)
    worst = heapq.nlargest(EXAMPLES, every, key=lambda one: one[0])
    rows: list[Cells] = [
        [
            name,
            _code(row["key"]),
            f"{row['duration']:.1f} s, {check.describe(badness)}",
            _prose(row["text"]) if check.needs_text else _code(row["source"]),
        ]
        for badness, name, row in worst
    ]
    total = sum(some.count for _, some in found)
    yield Finding(
        check.level,
        check.title,
        counted(total, "utterance"),
        [f"{split.name} {percent(some.count, split.accepted)}" for split, some in found],
        f"{check.advice} These were accepted, and are in the outputs.",
        ["Split", "Key", "Measured", "Transcript" if check.needs_text else "Source"],
        rows,
        total,
        worst[0][2],
        _keeping(check.where),
    )


def _duplicates(splits: list[SpeechFacts], kind: str) -> Iterator[Finding]:
    found = [(one, some) for one in splits if (some := one.survey.duplicates[kind]).count]
    if not found:
        return
    every = ((size, split.name, rows) for split, some in found for size, rows in some.largest)
    rows: list[Cells] = [
        [
            name,
            f"{size:,}",
            _code(*(row["original_key"] for row in pair)),
            _prose(*dict.fromkeys(row["text"] or "–" for row in pair)),
        ]
        for size, name, pair in heapq.nlargest(EXAMPLES, every, key=lambda one: one[0])
    ]
    level, title, advice = _DUPLICATES[kind]
    yield Finding(
        level,
        title,
        counted(sum(some.count for _, some in found), "utterance"),
        [f"{split.name} {percent(some.count, split.accepted)}" for split, some in found],
        f"{advice} The largest groups are shown.",
        ["Split", "Times", "First keys", "Transcript"],
        rows,
        setting=f"select: {{unique: [{kind}]}}",
    )


def _unknown_tokens(results: RunFacts) -> Iterator[Finding]:
    tallies = {split.name: split.tokens for split in results.speech} | {
        f"{split.name} {side}": tally
        for split in results.pairs
        for side, tally in split.sides.items()
    }
    shares = {name: of["unknown"] / of["tokens"] for name, of in tallies.items() if of["unknown"]}
    if not shares:
        return
    ranked = sorted(shares, key=lambda name: -shares[name])
    rows: list[Cells] = []
    for name in ranked:
        commonest = tallies[name].get("commonest_unknown", [])[:_MOST_TOKENS]
        tokens = [Quote(token, is_code=True, limit=30, times=count) for token, count in commonest]
        amount = f"{tallies[name]['unknown']:,} of {tallies[name]['tokens']:,}"
        rows.append([name, amount, tokens or "–"])
    worst = shares[ranked[0]]
    yield Finding(
        Level((worst < _UNKNOWN_TO_FIX) + (worst < _UNKNOWN_TO_CHECK)),
        "Unknown tokens",
        counted(sum(tallies[name]["unknown"] for name in ranked), "token"),
        [f"{name} {percent(shares[name], 1)}" for name in ranked],
        "The vocabulary lacks these, so a model can never read or write them. Even out case and "
        "punctuation with `text.normalize`, or choose smaller units under `vocab`.",
        ["Split", "Unknown", "Commonest"],
        rows,
    )


def _upsampled(results: RunFacts) -> Iterator[Finding]:
    target = results.config["audio"]["sample_rate"]
    found: list[tuple[SpeechFacts, int, list[int]]] = []
    for split in results.speech:
        low = [(rate, n) for (_, rate, _), n in split.survey.formats.items() if rate < target]
        if low:
            found.append((split, sum(n for _, n in low), sorted({rate for rate, _ in low})))
    if found:
        yield Finding(
            Level.NOTE,
            "Upsampled audio",
            counted(sum(count for _, count, _ in found), "utterance"),
            [f"{split.name} {percent(count, split.accepted)}" for split, count, _ in found],
            f"These were recorded at less than `audio.sample_rate` ({kilohertz(target)}), "
            "so their upper frequencies are empty.",
            ["Split", "Utterances", "Source rates"],
            [
                [split.name, f"{count:,}", listing(map(kilohertz, rates), EXAMPLES)]
                for split, count, rates in found
            ],
            setting=_keeping(f"source_rate >= {target}"),
        )


def _warnings(results: RunFacts) -> Iterator[Finding]:
    steps = {
        warning: record.step
        for record in results.records
        if record.step not in _STEPS_SHOWN_ELSEWHERE
        for warning in record.warnings
    }
    if steps:
        yield Finding(
            Level.CHECK,
            "Warnings from jobs",
            counted(len(steps), "warning"),
            [],
            "The `logs` folder has each job's full log.",
            ["Rule", "Warning"],
            [[step, [Quote(text, limit=600)]] for text, step in steps.items()],
        )


def _keeping(where: str) -> str:
    return f'select: {{where: "{where}"}}'


def _prose(*texts: str) -> list[Quote]:
    return [Quote(text) for text in texts]


def _code(*texts: str) -> list[Quote]:
    return [Quote(text, is_code=True) for text in texts]
