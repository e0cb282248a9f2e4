"""A forked job behaves as one that was started by itself."""

import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from arkwright.wiring.launcher import Launcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")
SCRIPT = """
import os, sys, time
print(os.getpid(), os.getcwd(), os.environ["WORD"], *sys.argv[1:], flush=True)
time.sleep(float(sys.argv[1]))
sys.exit("it failed") if sys.argv[2:] else None
"""


@contextmanager
def launching(*expected):
    with closing(Launcher()) as launcher:
        launcher.open(1)
        launcher.expect(map(str, expected))
        yield launcher.python


def start(python, folder, *arguments):
    (folder / "job.py").write_text(SCRIPT)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": folder}
    command = [*python, folder / "job.py", *arguments]
    return subprocess.Popen(command, env=os.environ | {"WORD": "owl"}, **options)


def test_a_job_has_its_commands_folder_environment_streams_and_status(tmp_path):
    def check(is_forked):
        job = start(python, tmp_path, "0", "北")
        printed, said = job.communicate()
        pid, *rest = printed.split()
        assert (rest, said) == ([str(tmp_path), "owl", "0", "北"], "it failed\n")
        assert (job.returncode, int(pid) != job.pid) == (1, is_forked)

    with launching() as python:
        check(is_forked=True)
    check(is_forked=False)


@pytest.mark.parametrize("victim", ["command", "job"])
def test_a_job_and_its_command_end_together(tmp_path, victim):
    with launching() as python, start(python, tmp_path, "600") as command:
        job = psutil.Process(int(command.stdout.readline().split()[0]))
        (command if victim == "command" else job).kill()
        assert command.wait(60) != 0
        deadline = time.monotonic() + 60
        while job.is_running() and job.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_it_imports_for_the_jobs_to_come_and_passes_over_a_broken_one(tmp_path):
    seen = tmp_path / "seen"
    (tmp_path / "noting.py").write_text(f"open({str(seen)!r}, 'a').write('once')")
    (tmp_path / "broken.py").write_text("import nothing_of_this_name")
    (tmp_path / "later.py").write_text("import noting\nraise SystemExit('it was run')")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        with launching(tmp_path / "broken.py", tmp_path / "later.py"):
            pass
    assert seen.read_text() == "once"


def test_one_that_no_job_needed_leaves_no_process():
    before = set(psutil.Process().children())
    launcher = Launcher()
    assert len(set(psutil.Process().children()) - before) == 1
    launcher.close()
    assert set(psutil.Process().children()) <= before
