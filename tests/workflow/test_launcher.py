"""A forked job behaves as one that was started by itself."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from arkwright.wiring.launcher import launching

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")
SCRIPT = """
import os, sys, time
print(os.getpid(), os.getcwd(), os.environ["WORD"], *sys.argv[1:], flush=True)
time.sleep(float(sys.argv[1]))
sys.exit("it failed") if sys.argv[2:] else None
"""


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

    with launching([sys.executable], {}) as python:
        check(is_forked=True)
    check(is_forked=False)


@pytest.mark.parametrize("victim", ["command", "job"])
def test_a_job_and_its_command_end_together(tmp_path, victim):
    with launching([sys.executable], {}) as python, start(python, tmp_path, "600") as command:
        job = psutil.Process(int(command.stdout.readline().split()[0]))
        (command if victim == "command" else job).kill()
        assert command.wait(60) != 0
        deadline = time.monotonic() + 60
        while job.is_running() and job.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)
