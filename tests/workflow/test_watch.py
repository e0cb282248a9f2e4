"""The watchlist, looked up in this process and in others."""

import json
import os
import sys
import threading
import time

import pytest

from arkwright.store import file_states, watch
from arkwright.store.watch import Watchlist, has_changed

NAMES = ["a", "with space", "line\nbreak", "语音", os.fsdecode(b"\xff"), *map(str, range(7))]


@pytest.fixture(params=["here", "in processes", "where none can start", "where they die"])
def saved(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param != "here":
        monkeypatch.setattr(watch, "_BLOCK_PATHS", 2)
        monkeypatch.setattr(watch, "_WORTH_A_PROCESS", 1)
    if request.param == "in processes":
        monkeypatch.delattr(watch, "spell_states")
    if request.param == "where none can start":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    if request.param == "where they die":
        (tmp_path / "dying.py").write_text("input(); print('[5,1', end='')")
        monkeypatch.setattr(file_states, "__file__", str(tmp_path / "dying.py"))
    for name in NAMES:
        (tmp_path / name).write_bytes(b"audio")
    with (tmp_path / "watchlist").open("wb") as file:
        watchlist = Watchlist(file.write)
        for name in [*NAMES[:5], "", "zero\0byte"]:
            watchlist.add(name)
        batches = [NAMES[5:8], ["missing", "", *NAMES[8:] * 2]]
        for batch, states in watchlist.add_ahead((it, it) for it in batches):
            assert [it[:3] == "[5," for it in states.values()] == [it in NAMES for it in states]
            assert states.keys() == {*batch} - {""}
        watchlist.flush()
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


def test_slow_look_ups_are_shared_among_threads_and_keep_their_order(monkeypatch):
    threads = set()

    def slow(path):
        time.sleep(0.001)
        threads.add(threading.get_ident())
        return int(path), 0

    monkeypatch.setattr(file_states, "file_state", slow)
    found = file_states.spell_states(b"".join(b"%d\0" % number for number in range(200)))
    assert list(map(json.loads, found.split())) == [[number, 0] for number in range(200)]
    assert len(threads) > 1
