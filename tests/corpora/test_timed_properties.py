"""Each parser on seeded files, from another writer where there is one, whole and damaged."""

import json
import random
import re
from itertools import pairwise
from pathlib import Path

import pympi
import pysubs2
import pytest
from lhotse import SupervisionSet
from praatio import textgrid

from arkwright.corpora.timed.cues import Cue
from arkwright.corpora.timed.timeline import arrange
from arkwright.errors import ArkwrightError

WORDS = ["red", "fox", "42", "it's", "R&D", "café", "привет", "a=b", '"so"', "50%", "no!", "😀x"]


def some_cues(seed):
    """Start and end in ms, and text."""
    draw, cues, end = random.Random(seed), [], 0
    for _ in range(draw.randint(2, 12)):
        start = end + draw.choice([0, 1, 250, 59_999, 3_600_000 if len(cues) < 4 else 7])
        end = start + draw.randint(100, 9000)
        cues.append((start, end, " ".join(draw.choices(WORDS, k=draw.randint(1, 6)))))
    return cues


def subtitles(path, cues):
    file = pysubs2.SSAFile()
    for number, (start, end, text) in enumerate(cues):
        text = text.replace(" ", r"\N", 1) if number % 2 else rf"{{\i1}}{text}{{\i0}}"
        file.append(pysubs2.SSAEvent(start, end, text))
    file.save(path)


def praat(path, cues):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("ann", [(a / 1000, b / 1000, c) for a, b, c in cues], 0))
    grid.save(path, ("long_textgrid", "short_textgrid")[len(cues) % 2], includeBlankSpaces=True)


def elan(path, cues):
    file = pympi.Eaf()
    file.add_tier("talk", part="ann")
    for cue in random.Random(0).sample(cues, len(cues)):
        file.add_annotation("talk", *cue)
    Path(path).unlink(missing_ok=True)
    file.to_file(path)


def whisper(path, cues):
    whole = [
        {"segments": [{"start": a / 1000, "end": b / 1000, "text": f" {c}"} for a, b, c in cues]},
        {"transcription": [{"offsets": {"from": a, "to": b}, "text": c} for a, b, c in cues]},
        {"chunks": [{"timestamp": [a / 1000, b / 1000], "text": c} for a, b, c in cues]},
    ][len(cues) % 3]
    Path(path).write_bytes(json.dumps(whole, indent=len(cues) % 2 or None).encode())


def by_line(spell):
    def write(path, cues):
        lines = (spell(a / 1000, b / 1000, (b - a) / 1000, c) + "\n" for a, b, c in cues)
        Path(path).write_bytes("".join(lines).encode())

    return write


WRITERS = {
    "srt": subtitles,
    "vtt": subtitles,
    "TextGrid": praat,
    "eaf": elan,
    "json": whisper,
    "stm": by_line(lambda a, b, _, text: f"talk 1 ann {a} {b} <o,f0,female> {text}"),
    "ctm": by_line(lambda a, _, length, text: f"talk A {a} {length} {text.split()[0]} -1e-05"),
    "rttm": by_line(lambda a, _, length, __: f"SPEAKER talk 1 {a} {length} <NA> <NA> x <NA> <NA>"),
}


def found(result):
    spans = ((it.span, it.text) for it in result.utterances.values())
    return sorted((round(it.start * 1000), round(it.end * 1000), text) for it, text in spans)


@pytest.mark.parametrize("kind", WRITERS)
def test_what_was_written_is_read(write, read, kind):
    write({"d/talk.wav": b""})
    said = {"ctm": lambda text: text.split()[0], "rttm": lambda text: None}.get(kind, str)
    for seed in range(40):
        cues = some_cues(seed)
        WRITERS[kind](f"d/talk.{kind}", cues)
        result = read("timed", "d")
        assert found(result) == [(a, b, said(text)) for a, b, text in cues], seed
        assert not result.rejects
        if kind == "rttm":
            theirs = SupervisionSet.from_rttm("d/talk.rttm")
            assert [(round(it.start * 1000), round(it.end * 1000), None) for it in theirs] == found(
                result
            )


@pytest.mark.parametrize("kind", WRITERS)
def test_any_damage_gives_entries_or_an_error_that_names_the_file(write, read, kind):
    write({"d/talk.wav": b""})
    path, outcomes = Path(f"d/talk.{kind}"), set()
    scraps = [
        "",
        "\n",
        "\n\n",
        '"',
        "-",
        "1e999",
        "9" * 30,
        "nan",
        "<",
        "-->",
        ":",
        "{",
        "null",
        " ",
    ]
    for seed in range(150):
        draw = random.Random(seed)
        WRITERS[kind](str(path), some_cues(seed))
        parts = re.split(r"(\W)", path.read_bytes().decode())
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(parts))
            parts[at : at + draw.choice([1, 1, 5])] = [draw.choice(scraps)]
        path.write_bytes("".join(parts).encode())
        try:
            result = read("timed", "d")
        except ArkwrightError as error:
            assert re.search(r"d/talk\.|d: ", str(error)) and "twice" not in str(error), seed
            outcomes.add("refused")
            continue
        outcomes.add("refused" if result.rejects else "read")
        assert len({it.key for it in result.entries}) == len(result.entries), seed
        assert all(it.source.startswith("d/talk.") for it in result.entries), seed
        for it in result.utterances.values():
            assert 0 <= it.span.start < (it.span.end or float("inf")), seed
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("kind", ["srt", "vtt", "stm", "ctm", "rttm"])
def test_a_damaged_time_costs_one_cue_and_names_its_line(write, read, kind):
    write({"d/talk.wav": b""})
    path = Path(f"d/talk.{kind}")
    for seed in range(40):
        draw = random.Random(seed)
        WRITERS[kind](str(path), some_cues(seed))
        whole, lines = read("timed", "d").utterances, path.read_bytes().decode().split("\n")
        key = draw.choice(list(whole))
        place = whole.pop(key).source
        at = int(place.rpartition(":")[2]) - 1
        cut = draw.choice(list(re.finditer(r"(?<=\d[.,:])\d", lines[at]))).start()
        lines[at] = lines[at][:cut] + "x" + lines[at][cut + 1 :]
        path.write_bytes("\n".join(lines).encode())
        result = read("timed", "d")
        assert [(it.source, it.reason) for it in result.rejects.values()] == [
            (place, "bad_segment")
        ]
        assert result.texts == {key: it.text for key, it in whole.items()}, seed


@pytest.mark.parametrize("style", ["youtube", "converted", "without_flashes"])
def test_rolling_captions_give_each_line_once(write, read, style):
    def clock(ms):
        return f"00:{ms // 60000:02}:{ms % 60000 / 1000:06.3f}"

    for seed in range(40):
        draw, blocks, said, above, now = random.Random(seed), [], [], " ", 0
        for number in range(draw.randint(4, 12)):
            # So few words that lines are often said twice.
            first, *rest = draw.choices(["no", "yes"], k=draw.randint(1, 2) if number > 3 else 3)
            line, end = " ".join([first, *rest]), now + draw.randint(500, 2000)
            stamped = first + "".join(f"<{clock(now + 100)}><c> {it}</c>" for it in rest)
            blocks.append((now, end, f"{above}\n{stamped if style == 'youtube' else line}"))
            blocks += [] if style == "without_flashes" else [(end, end + 10, f"{line}\n ")]
            said.append((now, end, line))
            above, now = line, end + 10
        text = "".join(f"{clock(a)} --> {clock(b)} align:start\n{c}\n\n" for a, b, c in blocks)
        text = re.sub(" +\n", "\n", text) if style == "converted" else "WEBVTT\n\n" + text
        write({"d/talk.wav": b"", "d/talk.vtt": text})
        result = read("timed", "d")
        assert found(result) == said, seed
        assert list(result.reasons.values()) == ["duplicate"] * (len(blocks) - len(said))


def test_joining_and_padding_keep_each_word_once_and_mark_all_overlaps():
    for seed in range(300):
        draw, written = random.Random(seed), {}
        for number in range(draw.randint(1, 25)):
            start = draw.randrange(400) / 10
            written[f"w{number}"] = (start, start + draw.randint(1, 25) / 10, draw.choice("aab"))
        cues = [Cue(word, a, b, word, speaker) for word, (a, b, speaker) in written.items()]
        longest, pad = draw.choice([None, 3, 10]), draw.choice([0, 0.2, 2])
        pieces = arrange(cues, longest, 1.0, pad)
        assert sorted(word for it in pieces for word in it.cue.text.split()) == sorted(written)
        for piece in pieces:
            cue, own = piece.cue, [written[word] for word in piece.cue.text.split()]
            assert (cue.start, cue.end) == (own[0][0], own[-1][1])
            assert {it[2] for it in own} == {cue.speaker}
            assert len(own) == 1 or cue.end - cue.start <= longest + 1e-6
            assert all(-0.25 <= b[0] - a[1] <= 1 + 1e-6 for a, b in pairwise(own))
            assert max(cue.start - pad, 0) - 1e-6 <= piece.start <= cue.start + 1e-6
            assert cue.end - 1e-6 <= piece.end <= cue.end + pad + 1e-6
            others = [it.cue for it in pieces if it is not piece]
            shared = [min(cue.end, it.end) - max(cue.start, it.start) for it in others]
            padded = [min(piece.end, it.end) - max(piece.start, it.start) for it in others]
            # A speaker's own neighbour may share a little more.
            foreign = [n for n, it in zip(shared, others, strict=True) if it.speaker != cue.speaker]
            if cue.fields.get("overlap"):
                assert any(it > 0.05 for it in shared), seed
            else:
                assert all(it < 0.25 for it in shared) and all(it < 0.05 for it in foreign), seed
            assert all(b <= max(a, 0) + 1e-6 for a, b in zip(shared, padded, strict=True)), seed
