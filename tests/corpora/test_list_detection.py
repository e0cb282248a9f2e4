"""`init --from` proposes the list beside the audio, in whatever shape it is saved."""

import json

import pandas as pd
import pytest

from arkwright.corpora.detect import detect, reading_notes

ROW = {"path": "wav/x.wav", "text": "good day"}
LISTS = {
    "piper": ("ljspeech", "metadata.csv", "x|good day\n"),
    "funasr": ("jsonl", "all.jsonl", [{"key": "x", "source": "wav/x.wav", "target": "good day"}]),
    "array": ("jsonl", "all.json", json.dumps([ROW])),
    "indented": ("jsonl", "all.json", json.dumps([ROW], indent=2)),
    "speechbrain": (
        "jsonl",
        "all.json",
        json.dumps({"x": {"wav": "{data_root}/wav/x.wav", "wrd": "good day"}}, indent=2),
    ),
    "xlsx": ("table", "all.xlsx", pd.DataFrame([ROW]).to_excel),
    "parquet": ("table", "all.parquet", pd.DataFrame([ROW]).to_parquet),
}


@pytest.mark.parametrize("kind", LISTS)
def test_the_list_is_proposed(kind, write, read):
    format, name, content = LISTS[kind]
    settings = json.dumps({"audio": {"rate": 22050}, "name": "voice"}, indent=2)
    write({"c/wav/x.wav": "", "c/wav/x.json": [{"path": "x.wav"}], "c/config.json": settings})
    content(f"c/{name}", index=False) if callable(content) else write({f"c/{name}": content})
    splits = detect("c")
    assert splits == {"train": {"sources": [{"format": format, "path": f"c/{name}"}]}}
    assert list(read(format, f"c/{name}").texts.values()) == ["good day"]
    assert reading_notes(splits) == []
