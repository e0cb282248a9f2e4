"""The kernel's cache: cold starts, mixed processors, damage, and nowhere to write."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from arkwright import features
from arkwright.errors import ArkwrightError
from arkwright.features.engines import make_engine
from arkwright.features.native import machine_code
from arkwright.features.native.machine_code import Processor, host_processor
from arkwright.features.options import FeatureOptions

JOB = """
import sys, numpy
from arkwright.features import fbank
print(fbank(numpy.arange(999, dtype="int16")).tobytes().hex())
print(sorted({"numba", "scipy", "torch"} & set(sys.modules)))
"""


def places(folder):
    return {name: str(folder / name) for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}


def kernels(folder):
    return sorted(path for path in folder.rglob("*") if "kernel-" in path.name)


@pytest.fixture(scope="module")
def host_code():
    machine_code.load_kernel()
    return machine_code._read_cached(machine_code._file_name(host_processor()))


@pytest.fixture
def empty_cache(monkeypatch, tmp_path, host_code):
    for name, path in places(tmp_path).items():
        monkeypatch.setenv(name, path)
    return tmp_path


@pytest.fixture
def start(monkeypatch, empty_cache, host_code):
    """Load as a new process would, and say whether that took a compilation."""
    compiled = []
    monkeypatch.setattr(machine_code, "_compile", lambda cpu: compiled.append(cpu) or host_code)

    def load():
        compiled.clear()
        machine_code._load.__wrapped__(host_processor())
        return bool(compiled)

    return load


def block(path):
    """A file in place of a folder stops even root from writing there."""
    path.write_text("")


def test_two_cold_jobs_at_once_leave_one_good_file_and_never_import_numba(tmp_path):
    environment = os.environ | places(tmp_path) | {"NUMBA_DISABLE_JIT": "1"}
    expected = features.fbank(np.arange(999, dtype=np.int16)).tobytes().hex() + "\n[]\n"

    def run(count):
        command = [sys.executable, "-c", JOB]
        jobs = [
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            for _ in range(count)
        ]
        assert [job.communicate()[0] for job in jobs] == [expected] * count
        [file] = kernels(tmp_path)
        return file.stat().st_ino, file.stat().st_mtime_ns

    assert run(2) == run(1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_an_older_processor_gets_code_of_its_own_with_the_same_values(
    monkeypatch, empty_cache, host_code, voice
):
    samples, oldest = voice(8000), Processor("x86-64", "")
    expected = features.fbank(samples)
    machine_code._write_cached(machine_code._file_name(host_processor()), host_code)
    monkeypatch.setattr(machine_code, "host_processor", lambda: oldest)
    ours = make_engine(FeatureOptions(), 16000).compute(samples)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-3)
    assert len({path.read_bytes() for path in kernels(empty_cache)}) == 2


def test_processors_that_differ_in_one_feature_do_not_share_code():
    names = {machine_code._file_name(Processor("znver4", f"{sign}avx512f")) for sign in "+-"}
    assert len(names) == 2


def test_edited_source_is_compiled_again(monkeypatch, tmp_path, start):
    monkeypatch.setattr(machine_code, "_SOURCES", tmp_path)
    (tmp_path / "kernel.py").write_text("one")
    assert [start(), start()] == [True, False]
    (tmp_path / "kernel.py").write_text("two")
    assert start()


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-99], lambda b: b[:-1] + b"?"])
def test_a_damaged_file_is_replaced(empty_cache, start, damage):
    start()
    [file] = kernels(empty_cache)
    file.write_bytes(damage(file.read_bytes()))
    assert [start(), start()] == [True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other cache folders")
def test_the_cache_is_in_the_users_folder_unless_one_is_named(monkeypatch, empty_cache, start):
    assert [start(), start()] == [True, False]
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    assert [start(), start()] == [True, False]
    folders = [str(path.parent.relative_to(empty_cache)) for path in kernels(empty_cache)]
    assert folders == ["NUMBA_CACHE_DIR/arkwright", "XDG_CACHE_HOME/arkwright"]


def test_with_nowhere_to_write_each_start_compiles_for_itself(empty_cache, start):
    block(empty_cache / "NUMBA_CACHE_DIR")
    assert [start(), start()] == [True, True]
    assert kernels(empty_cache) == []


def test_a_failed_compilation_is_explained(monkeypatch, tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs another NumPy')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ArkwrightError, match=r"(?s)Reinstall numba.*needs another NumPy"):
        machine_code._compile(host_processor())
