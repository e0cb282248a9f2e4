import pytest

from arkwright.corpora import conform
from arkwright.errors import ArkwrightError
from arkwright.formats import jsonfile, textfile


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("jsonl", "x\n" * 99),
        ("jsonl", "[" + "{}," * 99 + "1]"),
        ("table", "wav,id\n" + "a,b c\n" * 99),
    ],
)
def test_a_source_of_faults_stops_early(format, content, write, read, monkeypatch):
    monkeypatch.setattr(conform, "MAX_EXCESS_FAULTS", 10)
    write({"f": content})
    with pytest.raises(ArkwrightError, match=r"f.1[12]: .*limit of 10\..*The first is at f"):
        read(format, "f")


def test_faults_among_good_entries_are_only_rejected(write, read, monkeypatch):
    monkeypatch.setattr(conform, "MAX_EXCESS_FAULTS", 10)
    write({"f": [{"key": n, "wav": "/a.wav", "start": -(n % 2)} for n in range(100)]})
    assert len(read("jsonl", "f").rejects) == 50


@pytest.mark.parametrize("line", ["\n", "# note\n", ",\n"])
def test_endless_lines_that_say_nothing(line, write, read, monkeypatch):
    monkeypatch.setattr(textfile, "MAX_IDLE_LINES", 1000)
    monkeypatch.setattr(textfile, "_BLOCK", 512)
    write({"f": "wav,text\n" + line * 5000})
    with pytest.raises(ArkwrightError, match="limit of 1,000 lines that are blank or repeat"):
        read("table", "f")


def test_an_endless_entry_of_a_json_list(write, read, monkeypatch):
    monkeypatch.setattr(jsonfile, "MAX_MEMBER_LENGTH", 1000)
    write({"f": "[[" + "1," * 200_000})
    with pytest.raises(ArkwrightError, match=r"f#1: .*limit of 1,000 characters"):
        read("jsonl", "f")
