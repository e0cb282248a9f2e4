"""What each kind of annotation file holds as its tools and its users really write it."""

import gzip
import json

import pytest

from arkwright.corpora.timed import files
from arkwright.errors import ArkwrightError

ONE = "00:00:01,000 --> 00:00:02,000"


@pytest.fixture
def parsed(write, read):
    def parsed(kind, content, format="timed", **options):
        write({"d/talk.wav": b"", f"d/talk.{kind}": content})
        result = read(format, "d", **options)
        result.said = list(result.utterances.values())
        result.rows = [(it.span.start, it.span.end, it.text, it.speaker) for it in result.said]
        result.lost = sorted(
            (int(it.source[len(f"d/talk.{kind}:") :]), it.reason) for it in result.rejects.values()
        )
        return result

    return parsed


@pytest.mark.parametrize(
    ("shown", "text", "speaker"),
    [
        ('{\\an8}<font color="red"><i>Good</i></font>\nmorning', "Good morning", None),
        ("- Well [door slams] now. ♪", "Well now.", None),
        ("-5 is < 3 &amp; R&D &lt;i&gt;", "-5 is < 3 & R&D <i>", None),
        ("<v.loud Ann Lee>Hi</v>", "Hi", "Ann_Lee"),
        (">> DR. WHO: Come in.", "Come in.", "DR._WHO"),
        ("Note: come in.", "Note: come in.", None),
        ("<ruby>北<rt>きた</rt></ruby>の\n風", "北の風", None),
        ("(sighs)\nThe agency (WHO) said (I think)", "The agency (WHO) said (I think)", None),
        ("He finished in\n2:01:39 in Berlin", "He finished in 2:01:39 in Berlin", None),
        ("1984", "1984", None),
        ("OK: let us go", "OK: let us go", None),
        ("I work for\nNASA: Nobody else", "I work for NASA: Nobody else", None),
        ("JOHN:\nHello", "Hello", "JOHN"),
        ("MAN #2 (on radio): Go.", "Go.", "talk-MAN_#2"),
        ("[SPEAKER_00]: Go.", "Go.", "talk-SPEAKER_00"),
        ("The fund (UNICEF) is, I (SNIFFS) think", "The fund (UNICEF) is, I think", None),
        ("(softly) Come. (door slams)", "Come.", None),
        ("(a) Come. (I mean it.)", "(a) Come. (I mean it.)", None),
        ('It is "Emma" (my favourite)', 'It is "Emma" (my favourite)', None),
        ("（田中）おはよう", "おはよう", None),
        ("if a<b and c>d, List<T> has x[i]", "if a<b and c>d, List<T> has x[i]", None),
    ],
)
def test_markup_is_dropped_and_speech_is_not(parsed, shown, text, speaker):
    result = parsed("srt", f"1\n{ONE}\n{shown}\n")
    assert result.rows == [(1, 2, text, speaker)] and not result.rejects
    assert result.said[0].fields["several_speakers"] is False


@pytest.mark.parametrize(
    "shown", ["- Yes?\n- No.", "-Yes? -No.", "Yes? TIM: No.", "<v Ann>Yes?</v> <v Bob>No."]
)
def test_a_cue_of_two_voices_is_marked_and_never_joined(parsed, shown):
    result = parsed("srt", f"{ONE}\n{shown}\n\n00:00:02,000 --> 00:00:03,000\nSo.", join_seconds=9)
    assert result.rows == [(1, 2, "Yes? No.", None), (2, 3, "So.", None)]
    assert [it.fields["several_speakers"] for it in result.said] == [True, False]


def srt(*shown):
    return "".join(f"0:0:{n},000 --> 0:0:{n + 1},000\n{it}\n\n" for n, it in enumerate(shown))


def test_dashes_before_numbers_and_after_right_to_left_lines_open_turns(parsed):
    said = parsed("srt", srt("-Age?\n-20.", "بله -\nنه -")).said
    assert [(it.text, it.fields["several_speakers"]) for it in said] == [
        ("Age? 20.", True),
        ("بله نه", True),
    ]


@pytest.mark.parametrize(
    ("shown", "said"),
    [
        (["Dr. Lee: Note: no."] * 2 + ["bo: so"] * 2, [("Note: no.", "Dr._Lee"), ("so", "bo")]),
        (["Note: a", "Hi", "Note: b"], [("Note: a", None), ("Note: b", None)]),
        (["ANN: Well.", "Hm.", "ANN: OK."], [("Well.", "ANN"), ("OK.", "ANN")]),
        ([">> ANN: WELL.", "HM.", "LOOK: RAIN."], [("WELL.", "ANN"), ("LOOK: RAIN.", None)]),
    ],
)
def test_the_whole_file_shows_what_is_a_name(parsed, shown, said):
    rows = parsed("srt", srt(*shown)).rows
    assert [rows[0][2:], rows[-1][2:]] == said


def test_speech_that_is_not_spelt_out_is_marked(parsed):
    content = srt("Well,", "the [&nbsp;__&nbsp;] door", "[music]", "is open [laughs]")
    said = parsed("srt", content, join_seconds=9).said
    assert [(it.text, it.fields["missing_words"]) for it in said] == [
        ("Well, the door", True),
        ("is open", False),
    ]


def test_a_subtitle_written_anew_for_each_underlined_word_is_one_cue(parsed):
    result = parsed("srt", srt("<u>So</u> we", "So we", "So <u>we</u>", "<u>No</u>", "<u>No</u>"))
    assert [it[:3] for it in result.rows] == [(0, 3, "So we"), (3, 4, "No"), (4, 5, "No")]
    assert result.lost == [(4, "duplicate"), (7, "duplicate")]


def test_one_stray_flash_does_not_make_captions_rolling(parsed):
    content = srt(*"abcdefghij", "No.", "No.") + "0:0:12,000 --> 0:0:12,010\nNo.\n"
    assert [it[2] for it in parsed("srt", content).rows[10:12]] == ["No.", "No."]


def test_an_untidy_srt(parsed):
    result = parsed(
        "srt",
        "7\n00:00:01.5 --> 00:00:02,000 X1:10 X2:20 Y1:1 Y2:2\none\n"
        "7\n00:00:03,000-->00:00:04,000\ntwo\n\nmore\n\n"
        "00:00:05,000 --> 00:00:06,000\n[music]\n\n"
        "9\n00:00:08,000 --> 00:00:07,000\nbackwards\n\n"
        "10\nlost its times\n\n"
        "11\n00:00:09 00:00:10\nlost its arrow\n\n"
        "12\n00:00:03,000 --> 00:00:04,000\ntwo more\n",
    )
    assert result.rows == [(1.5, 2, "one", None), (3, 4, "two more", None)]
    assert result.lost == [
        (10, "no_speech"),
        (14, "bad_segment"),
        (17, "bad_entry"),
        (21, "bad_segment"),
        (25, "duplicate"),
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r", " \r\n", "\r\r\n", "\n  "])
def test_webvtts_other_blocks_are_no_text(parsed, line_end):
    text = (
        "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:a\n\n"
        "intro\n00:01.000 --> 00:02.000 line:0 align:start\none\n\nNOTE check\nthis\n\n"
        "the end\n1:00:03.000 --> 1:00:04.000\nNOTE this\n"
    )
    result = parsed("vtt", text.replace("\n", line_end))
    assert result.rows == [(1, 2, "one", None), (3603, 3604, "NOTE this", None)]
    assert not result.rejects


def test_rolling_captions_lose_their_held_lines_and_their_long_silences(parsed):
    result = parsed(
        "vtt",
        "WEBVTT\n\n00:00:01.000 --> 00:00:20.000\n \nso<00:00:01.120><c> we</c>\n\n"
        "00:00:20.000 --> 00:00:20.010\nso we\n \n\n"
        "00:00:20.010 --> 00:00:21.000\nso we\ngo\n\n"
        "00:00:21.000 --> 00:00:25.000\ngo\n \n",
    )
    assert result.rows == [(1, 3.12, "so we", None), (20.01, 21, "go", None)]
    assert result.lost == [(7, "duplicate"), (15, "duplicate")]


def test_older_rolling_captions_end_with_their_last_word_too(parsed):
    result = parsed(
        "vtt",
        "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n"
        "<c.colorCCCCCC>so<00:00:02.000><c> we</c></c>\n\n"
        "00:00:02.000 --> 00:00:02.400\nso we\n </c>\n\n"
        "00:00:02.400 --> 00:00:20.000\nso we\n"
        "go<c.colorE5E5E5><00:00:03.000><c> on</c></c>\n\n"
        "00:00:20.000 --> 00:00:40.000\ngo on\nnow\n",
    )
    assert [it[:3] for it in result.rows] == [(1, 2.4, "so we"), (2.4, 5, "go on"), (20, 22, "now")]


def test_captions_that_all_outlast_the_next_start_end_there(parsed):
    cues = (f"00:00:0{n},000 --> 00:00:0{n + 2},000\nline {n}\n\n" for n in range(6))
    result = parsed("srt", "".join(cues))
    assert [it[1] for it in result.rows] == [1, 2, 3, 4, 5, 7]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(parsed, encoding):
    content = f"1\r\n{ONE}\r\ncafé\r\n".encode(encoding)
    assert parsed("srt", content, encoding="cp1252").rows[0][2] == "café"
    if encoding == "cp1252":
        with pytest.raises(ArkwrightError, match=r"talk.srt:3: .*`encoding`"):
            parsed("srt", content)


def test_a_file_past_the_limit_is_refused(parsed, monkeypatch):
    monkeypatch.setattr(files, "MAX_LENGTH", 1000)
    with pytest.raises(ArkwrightError, match="longer than the limit"):
        parsed("srt.gz", gzip.compress(f"{ONE}\n{'a ' * 1000}".encode()))


GRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 9
tiers? <exists>
size = 1
item []:
    item [1]:
        class = "IntervalTier"
        name = "Ann - words"
        xmin = 0
        xmax = 9
        intervals: size = 4
        intervals [1]:
            xmin = 0
            xmax = 5e-05
            text = ""
        intervals [2]:
            xmin = 5e-05
            xmax = 1
            text = "say ""é""
item [2] = 7"
        intervals [3]:
            xmin = 1
            xmax = 1
            text = "none"
        intervals [4]:
            xmin = 1
            xmax = 9
            text = "sil"
"""
# Saved by Praat 6.1.38: an interval tier and a point tier.
BINARY_GRID = bytes.fromhex(
    "6f6f42696e61727946696c650854657874477269640000000000000000400800000000000001000000020c496e7465"
    "7276616c54696572ffff0003005a006f00eb000000000000000040080000000000000000000200000000000000003f"
    "f8000000000000ffff0009531700200022007100220020d83dde00002000e93ff80000000000004008000000000000"
    "ffff000400630061006600e908546578745469657200016200000000000000004008000000000000000000013ff000"
    "0000000000000178"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_a_textgrid(parsed, encoding):
    result = parsed("TextGrid", GRID.encode(encoding))
    assert result.rows == [(5e-05, 1, 'say "é" item [2] = 7', "Ann")]
    assert result.lost == [(25, "bad_segment"), (29, "no_speech")]


@pytest.mark.parametrize(
    "damaged",
    [GRID[: GRID.index("intervals [4]")], GRID.replace("= 4", "= 3"), GRID.replace('""é""', '"é"')],
)
def test_a_textgrid_is_never_read_in_part(parsed, damaged):
    with pytest.raises(ArkwrightError, match=r"talk.TextGrid:2\d: "):
        parsed("TextGrid", damaged)


def test_a_binary_textgrid(parsed):
    rows = parsed("TextGrid", BINARY_GRID).rows
    assert rows == [(0, 1.5, '北 "q" 😀 é', "Zoë"), (1.5, 3, "café", "Zoë")]
    for length in range(22, len(BINARY_GRID), 7):
        with pytest.raises(ArkwrightError, match="cut short"):
            parsed("TextGrid", BINARY_GRID[:length])


def eaf(header="", doctype="", first="one"):
    def item(kind, name, text, attributes):
        tag, value = f"{kind}_ANNOTATION", f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
        return (
            f'<ANNOTATION><{tag} ANNOTATION_ID="{name}" {attributes}>{value}</{tag}></ANNOTATION>'
        )

    def aligned(name, text, start, end):
        return item("ALIGNABLE", name, text, f'TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}"')

    slots = (f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{n}000"/>' for n in (1, 2, 3, 5))
    lines = [
        f'<?xml version="1.0" encoding="UTF-8"?>{doctype}<ANNOTATION_DOCUMENT>',
        f'<HEADER TIME_UNITS="milliseconds">{header}</HEADER>',
        f'<TIME_ORDER>{"".join(slots)}<TIME_SLOT TIME_SLOT_ID="t4"/></TIME_ORDER>',
        '<TIER TIER_ID="tx" PARTICIPANT="Ann">',
        aligned("a", first, 1, 2),
        aligned("b", "", 2, 3),
        aligned("c", "shares", 3, 4),
        aligned("d", "a slot", 4, 5),
        aligned("e", "has no end", 5, 9),
        '</TIER><TIER TIER_ID="ft" PARENT_REF="tx">',
        item("REF", "f", "un deux", 'ANNOTATION_REF="a"'),
        '</TIER><TIER TIER_ID="words" PARENT_REF="ft">',
        item("REF", "h", "deux", 'ANNOTATION_REF="f" PREVIOUS_ANNOTATION="g"'),
        item("REF", "g", "un", 'ANNOTATION_REF="f"'),
        item("REF", "i", "circle", 'ANNOTATION_REF="i"'),
        '</TIER><TIER TIER_ID="unused"/></ANNOTATION_DOCUMENT>',
    ]
    return "\n".join(lines)


def test_elans_tiers(parsed):
    with pytest.raises(ArkwrightError, match=r"3 tiers with text: 'tx', 'ft' \(under 'tx'\), 'wo"):
        parsed("eaf", eaf())
    result = parsed("eaf", eaf(first="a &amp; &#233;"), tier="tx")
    assert result.rows == [(1, 2, "a & é", "Ann"), (3, 5, "shares a slot", "Ann")]
    assert result.lost == [(6, "no_speech"), (9, "bad_segment")]
    result = parsed("eaf", "\n" + eaf(), tier="words")
    assert (result.rows, result.lost) == ([(1, 2, "un deux", "Ann")], [(16, "bad_entry")])
    with pytest.raises(ArkwrightError, match=r"`tier` names 'xt'.*'tx'"):
        parsed("eaf", eaf(), tier=["tx", "xt"])


@pytest.mark.parametrize(
    "urls",
    [
        'MEDIA_URL="file:///gone/x%00.wav" RELATIVE_MEDIA_URL="../far/take%201.wav"',
        'MEDIA_URL="file:///C:/Users/ann/take 2.WAV"',
    ],
)
def test_elan_names_its_recording_and_where_its_times_begin(write, read, urls):
    linked = eaf(f'<MEDIA_DESCRIPTOR {urls} MIME_TYPE="audio/x-wav" TIME_ORIGIN="500"/>')
    write({"d/notes.eaf": linked, "far/take 1.wav": b"", "d/take 2.wav": b"", "d/own.wav": b""})
    (said,) = read("timed", "d/notes.eaf", tier="ft").utterances.values()
    assert said.audio.location == ("far/take 1.wav" if "far" in urls else "d/take 2.wav")
    assert said.span[:2] == (1.5, 2.5)
    write({"d/own.eaf": eaf()})
    assert list(read("timed", "d/own.wav", tier="ft").paths.values()) == ["d/own.wav"]


@pytest.mark.parametrize(
    "entities",
    [
        '<!ENTITY e9 SYSTEM "other.txt">',
        '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)),
    ],
)
def test_xml_entities_are_neither_fetched_nor_expanded(write, parsed, entities):
    write({"d/other.txt": "private"})
    with pytest.raises(ArkwrightError, match=r"talk.eaf:1: has a DOCTYPE"):
        parsed("eaf", eaf(doctype=f"<!DOCTYPE a [{entities}]>", first="&e9;"), tier="tx")
    with pytest.raises(ArkwrightError, match=r"talk.eaf:5: .*undefined entity"):
        parsed("eaf", eaf(first="&e9;"), tier="tx")


def test_stm(parsed):
    result = parsed(
        "stm",
        ';; LABEL "o" "Overall"\n'
        "talk A ann 1 2 <o,f0,female> { um / uh / @ } good { @ / a } day\n"
        "talk B bob 1.5 3 <unk> yes\n"
        "talk A gap 2 3 <o,,unknown> IGNORE_TIME_SEGMENT_IN_SCORING\n"
        "talk left ann 3 4 so\n"
        "other A ann 3 4 so\n"
        "talk A\n",
    )
    assert result.rows == [(1, 2, "um good day", "ann"), (1.5, 3, "<unk> yes", "bob")]
    assert [(it.span.channel, it.fields["overlap"]) for it in result.said] == [(0, 0), (1, 0)]
    assert result.said[0].fields["gender"] == "female"
    assert result.lost == [(4, "no_speech"), (5, "bad_channel"), (6, "no_audio"), (7, "bad_entry")]


def test_tedlium_has_its_own_spelling(parsed):
    result = parsed(
        "stm",
        "talk 1 ann 1 2 <NA> <unk> it 's {NOISE} the(2) end <sil> (talk-1.00-2.00-F0_F-ann)\n"
        "talk 1 ann 2 3 <o,f0,female> {BREATH} <unk>\n",
        format="tedlium",
    )
    assert (result.rows, result.lost) == ([(1, 2, "it's the end", "ann")], [(2, "no_speech")])


def test_a_speaker_whose_segments_share_a_pause_is_no_overlap(parsed):
    lines = "talk 1 ann 1 2.1 a\ntalk 1 ann 2 3.1 b\ntalk 1 bob 3 4 c\n"
    assert [it.fields["overlap"] for it in parsed("stm", lines).said] == [False, True, True]
    assert [it[2] for it in parsed("stm", lines, join_seconds=9).rows] == ["a b", "c"]


def test_a_word_that_is_also_a_phone_label_stays(parsed):
    words = "talk 1 1 1 um\ntalk 1 2 1 pau\n"
    assert parsed("ctm", words, join_seconds=9).rows == [(1, 3, "um pau", None)]


def test_rttm(parsed):
    turns = (
        "SPKR-INFO talk 1 <NA> <NA> <NA> unknown A <NA>\n"
        "SPEAKER talk 1 0.1 2.2 <NA> <NA> A <NA>\n"
        "SPEAKER talk 1 2 1 <NA> <NA> B <NA> <NA>\n"
        "SPEAKER talk 1 4 0 <NA> <NA> B <NA> <NA>\n"
        "SPEAKER talk 1 5 1 <NA> <NA> B <NA> <NA>\n"
    )
    result = parsed("rttm", turns)
    assert result.rows == [
        (0.1, 2.3, None, "talk-A"),
        (2, 3, None, "talk-B"),
        (5, 6, None, "talk-B"),
    ]
    assert [it.fields["overlap"] for it in result.said] == [True, True, False]
    assert {it.span.channel for it in result.said} == {None}
    assert result.lost == [(1, "no_speech"), (4, "no_speech")]
    assert parsed("rttm", turns, local_speakers=False).rows[0][3] == "A"


def test_ctm(parsed):
    words = (
        "talk 1 1 0.3 good 0.9\ntalk 1 1.3 0.1 <eps>\ntalk 1 * * <ALT_BEGIN>\n"
        "talk 1 1.4 0.2 day -0.5\ntalk 1 * * <ALT>\ntalk 1 1.4 0.2 they\n"
    )
    result = parsed("ctm", words + "talk 1 * * <ALT_END>\ntalk 1 5 1 bye\n", join_seconds=10)
    assert result.rows == [(1, 1.6, "good day", None), (5, 6, "bye", None)]
    assert (result.said[0].fields["confidence"], result.said[0].fields["cues"]) == (-0.5, 2)
    assert result.lost == [(2, "no_speech"), (6, "duplicate")]
    with pytest.raises(ArkwrightError, match=r"talk.ctm:5: .*no <ALT_END>"):
        parsed("ctm", words)


def test_whispers_json(parsed):
    segments = [
        {
            "start": 0,
            "end": 1,
            "text": "<|0.00|> One.",
            "avg_logprob": -0.2,
            "speaker": "SPEAKER_00",
        },
        {"start": 1, "end": 2, "text": " [BLANK_AUDIO]", "no_speech_prob": float("nan")},
        {"start": 2, "text": "no end"},
        7,
    ]
    result = parsed("json", json.dumps({"text": "", "language": "de", "segments": segments}))
    assert result.rows == [(0, 1, "One.", "talk-SPEAKER_00")]
    assert result.said[0].fields.items() >= {"lang": "de", "avg_logprob": -0.2}.items()
    assert result.lost == [(2, "no_speech"), (3, "bad_segment"), (4, "bad_entry")]
    restarted = [{"timestamp": it, "text": "a"} for it in ([0, 20], [20, 29], [0, 4])]
    with pytest.raises(ArkwrightError, match=r"talk.json#3: the times begin again"):
        parsed("json", json.dumps({"chunks": restarted}))
    open_ended = json.dumps({"chunks": [{"timestamp": [3, None], "text": "last"}]})
    assert parsed("json", open_ended).rows == [(3, None, "last", None)]
