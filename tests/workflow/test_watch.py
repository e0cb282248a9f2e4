"""The watchlist, looked up in this process and in others."""

import os
import sys

import pytest
import xxhash

from arkwright.store import watch
from arkwright.store.watch import Watchlist, has_changed

NAMES = ["a", "with space", "line\nbreak", "语音", os.fsdecode(b"\xff"), *map(str, range(7))]


@pytest.fixture(params=["here", "in processes", "where none can start"])
def saved(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param != "here":
        monkeypatch.setattr(watch, "_BLOCK_BYTES", 12)
    if request.param == "in processes":
        monkeypatch.delattr(watch, "spell_states")
    if request.param == "where none can start":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    watchlist = Watchlist()
    for name in NAMES:
        (tmp_path / name).write_bytes(b"audio")
    for name in [*NAMES, "missing", "zero\0byte"]:
        watchlist.add(name)
    (tmp_path / "watchlist").write_bytes(watchlist.to_bytes())
    return tmp_path / "watchlist"


def test_a_change_to_any_file_is_noticed(saved):
    assert not has_changed(saved)
    for name in NAMES:
        os.rename(name, "aside")
        assert has_changed(saved), name
        os.rename("aside", name)
    assert not has_changed(saved)
    (saved.parent / "missing").touch()
    assert has_changed(saved)


def test_a_watchlist_of_format_version_1_still_holds(saved):
    os.utime("a", ns=(0, 1_500_000_000))
    state = xxhash.xxh3_64_hexdigest(b"(5, 1500000000)None")
    saved.write_bytes(state.encode() + b"\0a\0a missing file\0")
    assert not has_changed(saved)
