"""A forked job behaves as one that was started by itself."""

import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest
from workflow_support import ROOT, Project, write_corpus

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


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"splits": {"train": {"sources": [write_corpus(tmp_path, "a", 2)]}}})


@pytest.mark.parametrize("sets_path", [False, True])
def test_what_a_users_snakefile_does_to_its_process(project, sets_path):
    """It sets a timeout, forks, and may give the jobs' Python a start-up file."""
    (project.folder / "sitecustomize.py").write_text("open('started', 'a').write('.')")
    (project.folder / "own.smk").write_text(
        "import multiprocessing, socket, psutil\n"
        "socket.setdefaulttimeout(1e-6)\n"
        f'include: "{ROOT}/Snakefile"\n'
        "[first] = psutil.Process().children()\n"
        "pool = multiprocessing.get_context('fork').Pool(1)\n"
        + "os.environ['PYTHONPATH'] = os.getcwd()\n" * sets_path
        + "onsuccess: print('the first serves:', first.is_running(), flush=True)\n"
    )
    output = project.run("plan", "-s", "own.smk", env={"OWN": "process"}).output
    assert f"the first serves: {not sets_path}" in output
    assert "Traceback" not in output
    assert [it.read_text() for it in project.folder.glob("started")] == ["."] * sets_path


def test_a_program_that_uses_snakemakes_api_is_left_as_it_was(project):
    program = f"""
import gc, psutil
from pathlib import Path
from snakemake import api
with api.SnakemakeApi() as snakemake:
    config = api.ConfigSettings(configfiles=[Path("config.yaml")])
    resources = api.ResourceSettings(cores=1)
    snakemake.workflow(resources, config, snakefile=Path("{ROOT}/Snakefile")).dag()
    print(len(psutil.Process().children()))
print(len(psutil.Process().children()), gc.get_freeze_count())
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=project.folder)
    assert printed.split() == [b"1", b"0", b"0"]
