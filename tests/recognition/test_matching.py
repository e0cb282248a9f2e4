"""Matching on made-up readings, where it is known what was said and when."""

from itertools import pairwise
from random import Random

import pytest

from arkwright.reasons import Reason
from arkwright.recognition.matching import cut_by_transcript, mend_cues
from arkwright.recognition.matching.anchors import equal_blocks
from arkwright.recognition.spelling import find_units
from arkwright.recognition.words import Piece, Word

# The letters, how many make a word, what parts words, and what ends a sentence.
SCRIPTS = {
    "latin": ("abcdefghijklmnoprstu", (2, 8), " ", ". "),
    "han": ([chr(0x4E00 + n) for n in range(600)], (1, 2), "", "。"),
    "thai": ("กขคงจฉชซญดตถทธนบปผพฟภมยรลวศสหอาเแโ", (2, 6), "", " "),
}
A = "The keeper climbed the stairs every evening."
B = "The supply boat often failed to come in winter."
C = "His daughter took over when his eyes grew weak."
D = "Visitors may walk out at low tide."
ODD = "1874 3.5 $ % IV 天 气 。 « » — ... ( ) x-ray ＇ \u0301 ½ \u0e49"


def sentences(random, count, script="latin"):
    letters, lengths, space, stop = SCRIPTS[script]
    words = ["".join(random.choices(letters, k=random.randint(*lengths))) for _ in range(500)]
    weights = [1 / rank for rank in range(2, 502)]
    return [
        space.join(random.choices(words, weights, k=random.randint(9, 16))) + stop
        for _ in range(count)
    ]


def read(lines, random=None, misheard=0.0):
    """The words heard, each line's times, and the duration. A number is that long a silence."""
    words, times, now = [], [], 0.5
    for line in lines:
        if not isinstance(line, str):
            now += line
            continue
        start = now
        for unit in find_units(line):
            text = unit[0].upper()
            if random and random.random() < misheard:
                text = text[:-1] + random.choice(line.replace(" ", "")[:-1])
            words.append(Word(text, now, now + 0.1 + 0.04 * len(text)))
            now = words[-1].end + 0.06
        times.append((start, now - 0.06))
        now += 0.6
    return words, times, now


def bare(text):
    return "".join(text.split())


def assert_tiles(stretches, duration):
    times = sorted(it[:2] for it in stretches if it.end is not None)
    assert all(start < end for start, end in times)
    assert [0, *(end for _, end in times)] == [*(start for start, _ in times), duration]


def cut(text, words, duration, limits=(1, 20), **options):
    """Cut, and check what holds of every cutting."""
    cutting = cut_by_transcript(text, words, duration, *limits, **options)
    everything = [*cutting.pieces, *cutting.left_out]
    assert_tiles(everything, duration)
    if any(find_units(text)):
        assert sorted(bare("".join(it.text for it in everything))) == sorted(bare(text))
    for piece in cutting.pieces:
        assert limits[0] <= piece.end - piece.start <= limits[1]
        assert bare(piece.text) in bare(text)
        assert bare("".join(word.text for word in piece.words)) == bare(piece.text)
        times = [piece.start, *(t for word in piece.words for t in word[1:3]), piece.end]
        assert all(a <= b + 0.001 for a, b in pairwise(times))
    return cutting


def texts(written, said, **options):
    words, _, duration = read(said)
    cutting = cut(written, words, duration, **options)
    unspoken = [it.text for it in cutting.left_out if it.reason == Reason.TEXT_NOT_SPOKEN]
    return [piece.text for piece in cutting.pieces], unspoken


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("seed", range(8))
def test_pieces_say_what_was_said_whatever_is_skipped_added_or_repeated(script, seed):
    random = Random(seed)
    lines = sentences(random, 42, script)
    written, said = [], [lines.pop(), 8.0, lines.pop()]
    for line in lines:
        counts = [(1, 1), (1, 0), (0, 1), (1, 2), (2, 1), (2, 2)]
        ((writings, readings),) = random.choices(counts, [15, 1, 1, 1, 1, 1])
        written += [line] * writings
        said += [line] * readings + [10.0] * (random.random() < 0.05)
    words, _, duration = read(said, random, misheard=0.05)
    truth, _, _ = read(said)
    pieces = cut("".join(written), words, duration).pieces
    for piece in pieces:
        inside = [word.text for word in truth if piece.start < word.end and word.start < piece.end]
        assert inside == [unit[0].upper() for unit in find_units(piece.text)]
    both = sum(len(line) * min(written.count(line), said.count(line)) for line in set(lines))
    assert sum(len(piece.text) + 1 for piece in pieces) >= 0.9 * both


@pytest.mark.parametrize("seed", range(150))
def test_any_text_and_any_times_are_accounted_for(seed):
    random = Random(seed)
    bits = [*A.split(), *ODD.split(), "\n\n"]
    written = random.choices(bits, k=random.choice([0, 1, 3, 60]))
    words, now = [], random.choice([0, 0.1, 5])
    for bit in written if random.random() < 0.9 else bits:
        for text in random.choices([[bit], [], [bit, random.choice(bits)]], [10, 1, 1])[0]:
            words.append(Word(text, now, now := now + random.choice([0, 0.0004, 0.2, 0.3])))
            now += random.choice([0, 0, 0.05, 0.4, 3])
    duration = max(now + random.choice([-0.2, 0, 0.0004, 2]), 0.1)
    text = random.choice([" ", ""]).join(written)
    cut(text, words, duration, limits=random.choice([(0, 3), (1, 20)]))
    cues = [Piece(at, at + 1, " ".join(written[at : at + 5])) for at in range(0, len(written), 5)]
    mending = mend_cues(cues, words, duration)
    assert [cue.text for cue in mending.cues] == [cue.text for cue in cues]
    assert_tiles([*mending.cues, *mending.left_out], duration)


@pytest.mark.parametrize("seed", range(30))
def test_blocks_are_equal_and_in_order(seed):
    random = Random(seed)
    a, b = (random.choices("abcdefgh"[: 1 + seed % 8], k=random.randrange(200)) for _ in range(2))
    blocks = equal_blocks(a, b)
    assert blocks and all(a[i : i + size] == b[j : j + size] for i, j, size in blocks)
    assert all(i + size <= x and j + size <= y for (i, j, size), (x, y, _) in pairwise(blocks))


def test_the_users_wording_is_kept_and_cut_at_sentence_ends():
    first, second = "“Forty-two steps,” said the\nkeeper (wearily).", "« Are there no more ? »"
    words, _, duration = read([first, second])
    pieces = cut(f"{first}  {second}", words, duration).pieces
    assert [piece.text for piece in pieces] == [first.replace("\n", " "), second]
    assert pieces[0].words[0][:3] == pytest.approx(("“Forty-two", words[0].start, words[1].end))


def test_a_wrapped_line_of_chinese_gets_no_space():
    said = ["灯塔的看守人每天晚上都要爬上楼梯。", "冬天补给船常常来不了。"]
    assert texts("灯塔的看守人每天晚\n上都要爬上楼梯。冬天补给船\r\n常常来不了。", said) == (
        said,
        [],
    )


def test_abbreviations_are_found_and_not_cut_at():
    written = "Dr. Hale and Mrs. Lee brought oil, wicks, etc."
    said = "Doctor Hale and missus Lee brought oil wicks et cetera"
    assert texts(f"{A} {written} {B}", [A, said, B]) == ([A, written, B], [])


@pytest.mark.parametrize("said", ["failed to come", "often never failed to come", "rarely came"])
def test_a_sentence_with_a_word_more_or_less_is_left_out(said):
    pieces, _ = texts(f"{A} {B} {C}", [A, f"The supply boat {said} in winter", C])
    assert pieces == [A, C]


def test_a_skipped_sentence_is_listed_whole_though_the_next_begins_alike():
    assert texts(f"{C} {A} {B} {D}", [C, B, D]) == ([C, B, D], [A])


def test_music_and_an_introduction_are_left_out_by_their_own_reasons():
    words, times, duration = read([D, 10.0, A, B])
    long = [it for it in cut(f"{A} {B}", words, duration).left_out if it.end - it.start > 1]
    assert [it.reason for it in long] == [Reason.SPEECH_WITHOUT_TEXT, Reason.NO_SPEECH]
    assert long[0].start < times[0][0] < times[0][1] < long[0].end
    assert "LOW TIDE" in long[0].detail


@pytest.mark.parametrize("heard", [B.removeprefix("The "), B.removesuffix(" winter.")])
def test_a_word_that_the_model_missed_is_not_left_in_the_margin_of_a_piece(heard):
    assert texts(f"{A} {B} {C}", [A, heard, C])[0] == [A, C]


def test_a_false_start_is_left_out():
    assert texts(f"{A} {B} {C}", [A, "The supply boat", B, C]) == ([A, B, C], [])


def test_a_passage_read_out_of_its_place_is_not_forced():
    assert texts(f"{A} {B} {C} {D}", [D, A, B, C]) == ([A, B, C], [D])


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("It was built in 1874.", "It was built in eighteen seventy four"),
        ("1874 was the year of the storm.", "eighteen seventy four was the year of the storm"),
        ("It was built in eighteen seventy-four.", "It was built in 1874"),
        ("The lamp cost £3.50 a week.", "The lamp cost three pounds fifty a week"),
        ("Chapter IV tells of George III.", "Chapter four tells of George the third"),
        ("灯塔建于1874年的春天。", "灯塔建于一八七四年的春天"),
    ],
)
def test_numerals_stay_as_written(written, said):
    assert texts(f"{A} {written} {B}", [A, said, B]) == ([A, written, B], [])


def test_a_list_of_numbers_may_have_pauses():
    written = "The storms came in 1874, 1881 and 1902."
    said = ["The storms came in eighteen seventy four", "eighteen eighty one and nineteen o two"]
    assert " ".join(texts(f"{A} {written} {B}", [A, *said, B])[0]) == f"{A} {written} {B}"


@pytest.mark.parametrize(
    "said",
    [["It was built in 1847"], ["It was built in"], ["It was built in eighteen seventy four", D]],
)
def test_a_numeral_does_not_stand_for_another_or_for_nothing_or_for_a_passage(said):
    words, times, duration = read([A, *said, B])
    for piece in cut(f"{A} It was built in 1874. {B}", words, duration).pieces:
        if "1874" in piece.text:
            assert len(said) == 2 and piece.end < times[2][0]


def test_a_sentence_longer_than_the_limit_is_cut_at_its_pause():
    first = A.replace(".", ",")
    assert texts(f"{first} {B}", [A, B], limits=(1, 5)) == ([first, B], [])


def test_speech_without_pauses_or_punctuation_is_still_cut_to_fit():
    text = "".join(sentences(Random(0), 10)).replace(".", "").strip()
    assert " ".join(texts(text, [text], limits=(2, 8))[0]) == text


@pytest.mark.parametrize("copies", [2, 40])
def test_a_reading_that_is_all_repeats_is_kept(copies):
    random = Random(0)
    lines = sentences(random, 6) * copies
    # A word of the title is heard only once, and far from the title.
    words, _, duration = read([*lines, "preface"], random, misheard=0.1)
    pieces = cut("Preface. " + "".join(lines), words, duration).pieces
    assert [piece.text for piece in pieces] == [line.strip() for line in lines]


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_transcript_of_another_recording_is_refused_whole(script):
    lines = sentences(Random(1), 200, script)
    words, _, duration = read(lines[:100])
    cutting = cut("".join(lines[100:]), words, duration)
    assert not cutting.pieces
    assert [it.reason for it in cutting.left_out] == [Reason.WRONG_TRANSCRIPT]
    assert "another recording" in cutting.left_out[0].detail


def test_one_chapter_is_found_in_a_whole_book_and_one_page_in_a_whole_reading():
    lines = [line.strip() for line in sentences(Random(2), 300)]
    assert texts(" ".join(lines), lines[150:160])[0] == lines[150:160]
    assert texts(" ".join(lines[150:160]), lines) == (lines[150:160], [])


@pytest.mark.parametrize("alphabet", [set("ABCDEFGHIJKLMNOPQRSTUVWXYZ'"), None])
def test_a_script_that_the_model_lacks_is_named(alphabet):
    words, _, duration = read([A, B])
    (wrong,) = cut(
        "Смотритель поднимался по лестнице.", words, duration, alphabet=alphabet
    ).left_out
    assert wrong.reason == Reason.WRONG_TRANSCRIPT
    assert "script (с м о т р)" in wrong.detail


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(("shift", "drift", "loose"), [(0, 0, 0.7), (-40, 0, 0), (3, 0.04, 0.5)])
def test_cues_get_their_true_times(script, shift, drift, loose):
    random = Random(3)
    lines = sentences(random, 30, script)
    words, times, duration = read(lines, random, misheard=0.05)
    cues = [
        Piece(*(t * (1 + drift) + shift + random.uniform(-loose, loose) for t in time), line)
        for time, line in zip(times, lines, strict=True)
    ]
    mending = mend_cues(cues[::-1], words, duration)
    assert_tiles([*mending.cues, *mending.left_out], duration)
    for cue, (start, end) in zip(mending.cues[::-1], times, strict=True):
        assert 0 < start - cue.start < 0.4 and 0 < cue.end - end < 0.4


def test_a_cue_that_was_not_said_is_refused_and_its_neighbours_are_mended():
    words, times, duration = read([A, C, D])
    cues = [Piece(4 * at, 4 * at + 3, text) for at, text in enumerate([A, B, D])]
    first, second, third = (mending := mend_cues(cues, words, duration)).cues
    assert (first.start, third.start) == pytest.approx((times[0][0], times[2][0]), abs=0.4)
    assert (second.reason, second.text) == (Reason.TEXT_NOT_SPOKEN, B)
    assert Reason.SPEECH_WITHOUT_TEXT in [it.reason for it in mending.left_out]


def test_a_short_cue_is_not_moved_to_the_same_word_far_away():
    words, times, duration = read([A, 30.0, D, "Certainly", D, B])
    cues = [Piece(*times[0], A), Piece(5, 6, "Certainly."), Piece(*times[-1], B)]
    assert mend_cues(cues, words, duration).cues[1].reason == Reason.TEXT_NOT_SPOKEN
