import gzip
import io
import os
import random
import shutil
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest

from arkwright.corpora.fetch import unpack as module
from arkwright.corpora.fetch.unpack import unpack
from arkwright.errors import ArkwrightError

MTIME = 1_500_000_000
FILES = {"a/b/one.wav": random.Random(0).randbytes(9000), "a/语音 2.txt": b"two", "empty": b""}
KINDS = ["", "gz", "bz2", "xz", "zip"]


def symlink(target):
    return {"type": tarfile.SYMTYPE, "linkname": str(target)}


def hardlink(target):
    return {"type": tarfile.LNKTYPE, "linkname": str(target)}


def pack(members, kind="gz"):
    """Members are bytes, or for tar the fields of a special member."""
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                info = zipfile.ZipInfo(name, (2017, 7, 14, 2, 40, 0))
                if isinstance(content, dict):
                    info.external_attr, content = stat.S_IFLNK << 16, content["linkname"]
                archive.writestr(info, content, zipfile.ZIP_DEFLATED)
        return file.getvalue()
    with tarfile.open(fileobj=file, mode=f"w:{kind}") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.mtime, info.mode = MTIME, 0o4000
            if isinstance(content, dict):
                for field, value in content.items():
                    setattr(info, field, value)
                content = b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def unpacked(tmp_path, data, **options):
    (tmp_path / "archive").write_bytes(data)
    folder = tmp_path / "out"
    unpack(tmp_path / "archive", folder, **options)
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def refusal(tmp_path, data, **options):
    before = set(tmp_path.rglob("*")) | {tmp_path / "archive"}
    with pytest.raises(ArkwrightError) as caught:
        unpacked(tmp_path, data, **options)
    assert set(tmp_path.rglob("*")) == before
    assert str(tmp_path / "archive") in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("kind", KINDS)
def test_formats_are_known_by_content_and_times_are_kept(tmp_path, kind):
    assert unpacked(tmp_path, pack(FILES, kind)) == FILES
    status = (tmp_path / "out/a/b/one.wav").stat()
    assert status.st_mtime == MTIME
    assert status.st_mode & stat.S_IRUSR and not status.st_mode & stat.S_ISUID


def test_a_tar_whose_first_name_looks_like_a_signature(tmp_path):
    assert unpacked(tmp_path, pack({"BZh9.wav": b"x"}, "")) == {"BZh9.wav": b"x"}


def test_zip_names_from_careless_tools(tmp_path):
    data = pack({"a\\XXX.txt": b"x"}, "zip").replace(b"XXX", "语".encode())
    assert unpacked(tmp_path, data) == {"a/语.txt": b"x"}


def test_names_do_not_depend_on_the_locale(tmp_path):
    (tmp_path / "archive").write_bytes(pack(FILES))
    code = (
        "from pathlib import Path; from arkwright.corpora.fetch.unpack import unpack; "
        "unpack(Path('archive'), Path('out'))"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=ascii_only, check=True)
    assert (tmp_path / "out/a/语音 2.txt").read_bytes() == b"two"


def test_links_within_the_folder_are_kept(tmp_path):
    members = {"./": {"type": tarfile.DIRTYPE}, "a/soft": symlink("../b/x"), "./b/x": b"x"}
    result = unpacked(tmp_path, pack(members | {"hard": hardlink("./b/x")}))
    assert result == {"a/soft": b"x", "b/x": b"x", "hard": b"x"}


@pytest.mark.parametrize("kind", ["gz", "zip"])
def test_nothing_escapes_the_folder(tmp_path, kind):
    victim = tmp_path / "victim"
    victim.write_bytes(b"mine")
    escapes = [
        {"../victim": b"x"},
        {"a/../../victim": b"x"},
        {str(victim): b"x"},
        {"link": symlink(victim)},
        {"a/link": symlink("../../victim")},
        {"here": symlink("."), "link": symlink("here/../victim")},
        {"link": symlink("here/../victim"), "here": symlink(".")},
        {"link": hardlink("../victim")},
        {"link": hardlink(victim)},
    ]
    for members in escapes:
        assert "outside the folder" in refusal(tmp_path, pack(members, kind))
    assert "clashes" in refusal(tmp_path, pack({"up": symlink(".."), "up/victim": b"x"}, kind))
    assert victim.read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"x": {"type": tarfile.CHRTYPE}}, "device"),
        ({"x": {"type": tarfile.FIFOTYPE}}, "device"),
        ({"x": b"", "x/y": b""}, "clashes"),
        ({"x/y": b"", "x": b""}, "clashes"),
        ({"x": hardlink("absent")}, "not a member"),
        ({"x": symlink("")}, "not a name"),
        ({"x" * 300: b""}, "too long"),
        ({"x/" * 200 + "y": b""}, "cannot be a file's name"),
        ({"x": {"pax_headers": {"comment": "x" * 5_000_000}}}, "a header of"),
    ],
)
def test_impossible_members(tmp_path, members, words):
    assert words in refusal(tmp_path, pack(members))


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_archive_is_refused(tmp_path, kind):
    data = pack(FILES, kind)
    end = len(data.rstrip(b"\0")) if kind == "" else len(data)
    for size in [
        0,
        512 + 9216 if kind == "" else end - 1,
        *random.Random(1).sample(range(end), 15),
    ]:
        message = refusal(tmp_path, data[:size])
        assert "truncated" in message or "is not a zip or a tar" in message


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_flipped_bit_is_refused_or_changes_no_content(tmp_path, kind):
    data, refused = pack(FILES, kind), 0
    for position in random.Random(2).sample(range(len(data)), 20):
        flipped = data[:position] + bytes([data[position] ^ 4]) + data[position + 1 :]
        try:
            assert unpacked(tmp_path, flipped) == FILES
        except ArkwrightError:
            refused += 1
    assert refused > 15


def test_a_damaged_tar_header_is_not_taken_for_the_end(tmp_path):
    data = pack({"one": b"1", "two": b"2"}, "")
    for damage in (b"x" * 512, bytes(512)):
        assert "damaged" in refusal(tmp_path, data[:1024] + damage + data[1536:])


def test_what_is_no_archive(tmp_path):
    assert "<html>" in refusal(tmp_path, gzip.compress(b"<html>Sign in</html>"))
    with pytest.raises(ArkwrightError, match="no readable file"):
        unpack(tmp_path / "absent", tmp_path / "out")


@pytest.mark.parametrize("kind", ["gz", "zip"])
def test_growth_is_limited(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(module, "ALLOWANCE_BYTES", 10_000)
    bomb = pack({"zeros": bytes(2_000_000)}, kind)
    assert "grows beyond" in refusal(tmp_path, bomb)
    assert "grows beyond" in refusal(tmp_path, pack({"inner.zip": bomb}), nested=True)
    assert "grows beyond" in refusal(tmp_path, pack({f"{n}/a/b/c/d": b"" for n in range(50)}, kind))


def test_nested_archives_are_unpacked_one_level_in_place(tmp_path):
    deeper, table = pack({"deep": b"d"}), gzip.compress(b"a,b")
    members = {
        "wav/S1.tar.gz": pack({"train/S1/a.wav": b"a", "README": b"r", "more.tgz": deeper}),
        "wav/S2.zip": pack({"train/S2/b.wav": b"b", "README": b"r"}, "zip"),
        "table.csv.gz": table,
        "sheet.xlsx": pack({"cells": b"c"}, "zip"),
        "._S1.tar.gz": b"what macOS adds",
    }
    assert unpacked(tmp_path, pack(members)) == members
    shutil.rmtree(tmp_path / "out")
    assert unpacked(tmp_path, pack(members), nested=True) == {
        "wav/train/S1/a.wav": b"a",
        "wav/train/S2/b.wav": b"b",
        "wav/README": b"r",
        "wav/more.tgz": deeper,
        **{name: members[name] for name in ("table.csv.gz", "sheet.xlsx", "._S1.tar.gz")},
    }


def test_faults_of_nested_archives_name_the_member(tmp_path):
    first = pack({"a.wav": b"1"})
    for second in (pack({"a.wav": b"2"}), pack({"../../x": b""}), pack(FILES)[:-99]):
        data = pack({"w/1.tgz": first, "w/2.tgz": second})
        assert "member 'w/2.tgz'" in refusal(tmp_path, data, nested=True)


def test_unpacking_again_adds_what_is_missing_and_keeps_the_rest(tmp_path):
    unpacked(tmp_path, pack(FILES))
    shutil.rmtree(tmp_path / "out/a/b")
    (tmp_path / "out/empty").unlink()
    kept = {"a/语音 2.txt": b"edited", "notes": b"added"}
    for name, content in kept.items():
        (tmp_path / "out" / name).write_bytes(content)
    refusal(tmp_path, pack(FILES)[:-99])
    assert unpacked(tmp_path, pack(FILES)) == FILES | kept
    assert (tmp_path / "out/a/b/one.wav").stat().st_mtime == MTIME
    assert sorted(os.listdir(tmp_path)) == ["archive", "out"]


def test_the_folder_may_be_a_link_to_one_that_was_emptied_or_removed(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "out").symlink_to("scratch")
    assert unpacked(tmp_path, pack(FILES)) == FILES
    shutil.rmtree(tmp_path / "scratch")
    assert unpacked(tmp_path, pack(FILES)) == FILES


def test_what_a_killed_run_left_is_removed(tmp_path):
    code = (
        "import os; from pathlib import Path; from arkwright.atomic import atomic_path\n"
        "with atomic_path(Path('out')) as partial: partial.mkdir(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert len(os.listdir(tmp_path)) == 1
    unpacked(tmp_path, pack(FILES))
    assert sorted(os.listdir(tmp_path)) == ["archive", "out"]
