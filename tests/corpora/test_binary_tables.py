import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from arkwright.audio.source import Span
from arkwright.errors import ArkwrightError

HEADER = ["ID", "File", "Text", "Start", "End"]


def save(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "000"
    book.save("t.xlsx")


def test_a_spreadsheet(write, read):
    first = [7, "/a.wav", 1455, 0.5, datetime.time(0, 1, 2, 500000)]
    rows = [["May"], [], HEADER, first, ["b", "/b.wav", "#N/A"]]
    save(notes=[["Text"], ["checked"]], clips=rows)
    write({"~$t.xlsx": "lock"})
    result = read("table", ".")
    good, bad = result.entries
    assert (good.key, good.text, good.span) == ("007", "1455", Span(0.5, 62.5))
    assert (bad.reason, bad.source) == ("no_transcript", "./t.xlsx:5")
    write({"t.csv": "path,text\n/c.wav,saved"})
    assert read("table", ".").texts == {"c": "saved"}


def test_spreadsheets_that_cannot_be_read(write, read):
    save(train=[HEADER, ["a", "a.wav"]], test=[HEADER, ["b", "b.wav"]])
    write({"cut.xlsx": b"PK\x03\x04...."})
    with pytest.raises(ArkwrightError, match="sheets 'train' and 'test'"):
        read("table", "t.xlsx")
    with pytest.raises(ArkwrightError, match=r"cut.xlsx: cannot be read as an xlsx"):
        read("table", "cut.xlsx")


def test_parquet(write, read):
    row = {"audio": {"bytes": None, "path": "/a.wav"}, "text": b"NA", "snr": float("nan")}
    pq.write_table(pa.Table.from_pylist([row | {"day": datetime.date(2020, 1, 2)}]), "t.parquet")
    [u] = read("table", ".").entries
    assert (u.audio.location, u.text, u.fields) == ("/a.wav", "NA", {"day": "2020-01-02"})
    with pytest.raises(ArkwrightError, match=r"Parquet .*`format: table`"):
        read("jsonl", "t.parquet")


@pytest.mark.parametrize("audio", [{"bytes": b"RIFF\xff", "path": "a.wav"}, b"RIFF\xff"])
def test_parquet_that_embeds_audio(audio, write, read):
    pq.write_table(pa.Table.from_pylist([{"audio": audio, "text": "x"}]), "t")
    with pytest.raises(ArkwrightError, match="column 'audio' holds the audio itself"):
        read("table", "t")
