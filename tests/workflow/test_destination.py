"""What `publish` sends, keeps and refuses, with a folder for a destination."""

import random
from contextlib import suppress

import pytest

from arkwright.config.publish import PublishOptions
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.hashing import checksum
from arkwright.publish.destination import LEDGER, Destination, Local


class Killed(BaseException):
    pass


@pytest.fixture
def there(tmp_path):
    return tmp_path / "there"


@pytest.fixture
def destination(tmp_path, there):
    def open_it(publisher="us", take_over=False):
        return Destination(there.as_uri(), publisher, take_over, tmp_path)

    return open_it


@pytest.fixture
def local(tmp_path):
    def write(contents):
        files = {}
        for name, content in contents.items():
            (path := tmp_path / checksum(content)).write_bytes(content)
            files[name] = Local(path, len(content), checksum(content))
        return files

    return write


@pytest.mark.parametrize("seed", range(10))
def test_whatever_was_cut_short_a_whole_run_leaves_todays_files(
    destination, local, there, monkeypatch, seed
):
    draw, put, names = random.Random(seed), Destination._put, ["a", "b/c d", "b/é%20", "b/e/f"]

    def put_unless_killed(self, path, name):
        if (fate := next(fates, "lives")) != "before":
            put(self, path, name)
        if fate != "lives":
            raise Killed

    monkeypatch.setattr(Destination, "_put", put_unless_killed)
    for _ in range(12):
        contents = {name: draw.choice([b"one", b"two", b"three"]) for name in names}
        fates = iter(draw.choices(["before", "after", "lives"], [1, 1, 5], k=6))
        with suppress(Killed):
            destination().send(local(contents))
        if draw.random() < 0.5:
            fates = iter(())
            destination().send(local(contents))
            assert {name: (there / name).read_bytes() for name in names} == contents
            assert destination().send(local(contents)) == []


def test_only_what_is_new_changed_or_lost_is_sent(destination, local, there):
    destination().send(local({"same": b"1", "changed": b"2", "lost": b"3"}))
    (there / "lost").unlink()
    files = local({"same": b"1", "changed": b"4", "lost": b"3", "new": b"5"})
    assert destination().send(files) == ["changed", "lost", "new"]


def test_the_files_of_others_are_neither_replaced_nor_removed(destination, local, there):
    destination().send(local({"vocab/old": b"1", "vocab/edited": b"2", "vocab/kept": b"3"}))
    for name in ("vocab/edited", "vocab/notes"):
        (there / name).write_bytes(b"theirs")
        with pytest.raises(ArkwrightError, match=f"{name} is there already"):
            destination(take_over=True).send(local({name: b"4"}))
    destination().withdraw(["vocab"], local({"vocab/kept": b"3"}))
    left = {it.name: it.read_bytes() for it in (there / "vocab").iterdir()}
    assert left == {"edited": b"theirs", "notes": b"theirs", "kept": b"3"}


def test_another_results_folder_must_ask_to_take_over(destination, local, there):
    destination().send(local({"a": b"1", "b": b"2"}))
    with pytest.raises(ArkwrightError, match="take_over"):
        destination("them")
    assert destination("them", take_over=True).send(local({"a": b"1", "b": b"3"})) == ["b"]
    with pytest.raises(ArkwrightError, match="take_over"):
        destination()
    (there / LEDGER).write_text("{}")
    with pytest.raises(ArkwrightError, match="was not written by `publish`"):
        destination()


def test_a_damaged_file_is_not_sent(destination, local, there):
    files = local({"a.tar": b"one"})
    files["a.tar"].path.write_bytes(b"two")
    with pytest.raises(ArkwrightError, match="is damaged"):
        destination().send(files)
    assert not (there / "a.tar").exists()


@pytest.mark.parametrize(
    "url", ["folder", "s3://", "http://127.0.0.1/a", "s3://bucket/*", "s3://me:word@bucket/a"]
)
def test_a_place_that_cannot_be_published_to_is_refused(url):
    with pytest.raises(ConfigError, match="to: "):
        PublishOptions.parse({"to": url})
