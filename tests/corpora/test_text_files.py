import bz2
import gzip
import lzma
import random

import pytest
from xopen import xopen

from arkwright.errors import ArkwrightError
from arkwright.formats import textfile
from arkwright.formats.jsonlines import read_objects
from arkwright.formats.tables import load_keyed, read_keyed
from arkwright.formats.textfile import read_aligned_bytes, read_aligned_lines, read_lines

SEPARATORS = "a\u2028b\u2029c\x85d\x0be\x0cf\x1cg"


@pytest.mark.parametrize("seed", range(60))
def test_any_way_of_saving_gives_the_same_lines(seed, write, monkeypatch):
    rng = random.Random(seed)
    # Small blocks put their edges inside characters and between CR and LF.
    monkeypatch.setattr(textfile, "_BLOCK", rng.choice([4, 5, 7, 64]))
    lines = ["ab", *rng.choices(["x 你好", "", " \t", SEPARATORS, "😀" * 9], k=12), "z"]
    end = rng.choice(["\n", "\r\n", "\r"])
    text = end.join(lines) + rng.choice(["", end, end + "\x1a"])
    encoding, stated = rng.choice(
        [
            *((name, None) for name in ("utf-8", "utf-16", "utf-32", "utf-16-le", "utf-16-be")),
            ("gb18030", "gb18030"),
            ("utf-8-sig", "cp1252"),
        ]
    )
    write(
        {
            "f": rng.choice([bytes, gzip.compress, bz2.compress, lzma.compress])(
                text.encode(encoding)
            )
        }
    )
    assert list(read_lines("f", stated)) == [(n, x) for n, x in enumerate(lines, 1) if x.strip()]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("u1 café", "cp1252"),
        ("u1 你好世界", "gb18030"),
        ("яблоко", "cp1251"),
        ("はい", "shift_jis"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_legacy_encoding_is_never_taken_for_utf_16(text, encoding, end, write):
    write({"f": (text + end).encode(encoding)})
    with pytest.raises(ArkwrightError, match=r"f:1: is not valid UTF-8.*`encoding`"):
        list(read_lines("f"))
    assert list(read_lines("f", encoding)) == [(1, text)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("text", "stated"), [("yes", None), ("yes", "utf-16"), ("一一", "own")])
def test_utf_16_without_a_mark_keeps_its_byte_order(encoding, text, stated, write):
    write({"f": text.encode(encoding)})
    assert list(read_lines("f", encoding if stated == "own" else stated)) == [(1, text)]


def test_one_zero_byte_does_not_decide_the_byte_order(write):
    write({"f": "一u1".encode("utf-16-le")})
    with pytest.raises(ArkwrightError, match="f:1: holds a zero byte"):
        list(read_lines("f"))


def test_compression_is_told_by_the_content_alone(write):
    write({"plain.gz": "BZh9é is a key\n", "packed.xz": gzip.compress(b"a\n")})
    assert list(read_lines("plain.gz")) == [(1, "BZh9é is a key")]
    assert list(read_lines("packed.xz")) == [(1, "a")]
    with xopen("unnamed", "wb", format="zst", threads=0) as file:
        file.write(b"z\n")
    assert list(read_lines("unnamed")) == [(1, "z")]


def test_marks_of_joined_files_are_dropped(write):
    write({"f": "\ufeffa\n\ufeffb\n\ufeffc"})
    assert [line for _, line in read_lines("f")] == ["a", "b", "c"]


def test_aligned_lines_keep_blanks_and_lone_carriage_returns(write):
    write({"f": "\ufeffa\rb\r\n\n \né\n\n", "bad": b"a\xff\nb", "old": "é\n".encode("cp1252")})
    assert list(read_aligned_lines("f")) == [(1, "a\rb"), (2, ""), (3, " "), (4, "é"), (5, "")]
    assert list(read_aligned_bytes("bad")) == [(1, b"a\xff"), (2, b"b")]
    assert list(read_aligned_bytes("old", "cp1252")) == [(1, "é".encode())]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\r\nb\r\ncaf\xe9\n", "f:3: is not valid UTF-8.*`encoding`"),
        (b"a\n\xe4\xbd", "f:2: is not valid UTF-8"),
        (b"one\ntwo\0\n", "f:2: holds a zero byte"),
        (gzip.compress(b"abc\n" * 99, mtime=0)[:-9], "f: the compressed data is cut short"),
        (lzma.compress(b"abc\n" * 99)[:-9], "f: the compressed data is cut short"),
        ("a\nb\n😀".encode("utf-16")[:-2], "f:3: is not valid UTF-16"),
        (b"PK\x03\x04....", "spreadsheet"),
        (b"a\n" + b"b" * 101, "f:2: the line is longer than the limit of 100"),
    ],
)
def test_faults_name_their_place(content, message, write, monkeypatch):
    monkeypatch.setattr(textfile, "MAX_LINE_LENGTH", 100)
    write({"f": content})
    with pytest.raises(ArkwrightError, match=message):
        list(read_lines("f"))


def test_keys_end_at_a_space_or_tab_only(write):
    write({"f": " a \t x  y \nb\tx y\nc\nd\u3000e f\n"})
    expected = [(1, "a", "x  y"), (2, "b", "x y"), (3, "c", ""), (4, "d\u3000e", "f")]
    assert list(read_keyed("f")) == expected


def test_repeated_key_names_both_lines(write):
    write({"f": "z 0\na 1\n\na 2\n"})
    with pytest.raises(ArkwrightError, match="f:4: the key 'a' is already used at f:2"):
        load_keyed("f")


def test_json_lines_as_people_leave_them(write):
    write({"f": '# note\n{"a": NaN},\n {"b": "' + "[" * 99 + '\\ud83d\\ude00"}\n'})
    assert list(read_objects("f")) == [(2, {"a": None}), (3, {"b": "[" * 99 + "😀"})]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"a": ' + "[" * 100_000, "nested deeper"),
        ('{"a": ' + "[" * 64 + "]" * 64 + "}", "nested deeper"),
        ('{"a": 1', "not a JSON object"),
        ('{"a": 1} {"a": 2}', "more follows"),
        ("[1]", "not a JSON object"),
        ('{"a": "\\ud800"}', "half a character"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_json_names_its_line(line, message, write):
    write({"f": "{}\n" + line})
    with pytest.raises(ArkwrightError, match=f"f:2: .*{message}"):
        list(read_objects("f"))


def test_lenient_json_where_the_fast_parsers_error_is_no_value_error(write, monkeypatch):
    class DecodeError(Exception):
        """As in msgspec 0.19."""

    def refuse(text):
        raise DecodeError

    monkeypatch.setattr("msgspec.DecodeError", DecodeError)
    monkeypatch.setattr("msgspec.json.decode", refuse)
    write({"a.jsonl": '{"a": NaN},\n'})
    assert list(read_objects("a.jsonl")) == [(1, {"a": None})]
