"""After any interruption, the same command ends with the bytes of an undisturbed run."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from workflow_support import Project, assert_same_files, read_jsonl, snapshot, write_corpus

from arkwright.cli.main import main
from arkwright.store.tidy import remove_debris


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A project whose audio comes through a command that waits while a file `hold` exists."""
    project = Project(tmp_path_factory.mktemp("faults"))
    write_corpus(project.folder, "train", 10)
    lines, data = read_jsonl(project.folder / "train.jsonl"), project.folder / "data"
    (project.folder / "slow.sh").write_text(
        'touch started; while [ -e hold ]; do sleep 0.05; done; cat "$1"\n'
    )
    data.mkdir()
    (data / "wav.scp").write_text("".join(f"{u['key']} sh slow.sh {u['wav']} |\n" for u in lines))
    (data / "text").write_text("".join(f"{u['key']} {u['txt']}\n" for u in lines))
    source = {"format": "kaldi", "path": "data", "allow_pipes": True}
    project.configure({"splits": {"train": {"sources": [source]}}, "chunks": {"utterances": 5}})
    project.run()
    return project, snapshot(project.results)


@pytest.fixture
def project(undisturbed):
    project, expected = undisturbed
    for name in ("results", ".snakemake"):
        shutil.rmtree(project.folder / name)
    for name in ("started", "hold"):
        (project.folder / name).unlink(missing_ok=True)
    yield project
    assert_same_files(snapshot(project.results), expected)
    assert main(["verify", str(project.results)]) == 0


@contextmanager
def running(project, *arguments, **options):
    """A run in its own session; on leaving, all that is left of it is killed."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # The tests may have been started in the background, where Ctrl-C is ignored.
    options = quiet | {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)} | options
    command = project.command(*arguments)
    run = subprocess.Popen(command, cwd=project.folder, start_new_session=True, **options)
    try:
        yield run
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        wait_for(lambda: not any(is_in_group(it, run.pid) for it in psutil.process_iter()))


def is_in_group(process, group):
    with suppress(ProcessLookupError):
        return os.getpgid(process.pid) == group and is_alive(process)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_killing_everything_at_each_stage(project):
    moments = [
        "plan/splits/*.json",
        "shards/*.tar",
        "features/*.ark",
        "records/split_lists/*",
    ]
    for moment in moments:
        with running(project) as run:
            store = project.results / "store"
            wait_for(lambda: any(store.glob(moment)) or run.poll() is not None)  # noqa: B023
    assert main(["verify", str(project.results)]) == 1
    packed = sorted(project.results.glob("store/shards/*.record"))
    main(["clean", str(project.results), "--delete"])
    assert sorted(project.results.glob("store/shards/*.record")) == packed != []
    assert "pack" not in project.run().jobs


@pytest.mark.parametrize("is_collected", [True, False])
def test_what_a_killed_job_was_writing_is_debris(tmp_path, is_collected):
    """In a container, it may be that nobody collects the orphans of a killed run."""
    writing = (
        "import pathlib, sys; from arkwright.atomic import atomic_path\n"
        "with atomic_path(pathlib.Path('text')) as it: it.touch(); print(); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", writing], cwd=tmp_path, **pipes) as job:
        job.stdout.readline()
        remove_debris(tmp_path)
        assert len(os.listdir(tmp_path)) == 1
        job.kill()
        os.waitid(os.P_PID, job.pid, os.WEXITED | (0 if is_collected else os.WNOWAIT))
        remove_debris(tmp_path)
        assert os.listdir(tmp_path) == []


def test_killing_snakemake_alone_while_its_jobs_go_on(project):
    (project.folder / "hold").touch()
    with running(project) as first:
        wait_for((project.folder / "started").exists)
        orphans = psutil.Process(first.pid).children(recursive=True)
        first.kill()
        first.wait()
        (project.folder / "started").unlink()
        with running(project) as second:
            wait_for((project.folder / "started").exists)
            assert any(orphan.is_running() for orphan in orphans)
            (project.folder / "hold").unlink()
            assert second.wait(120) == 0
        wait_for(lambda: not any(map(is_alive, orphans)))


SLOW_VOCABULARY = """
import os, pathlib, time
from arkwright.text import build

def slowly(*arguments, build_tokenizer=build.build_tokenizer):
    pathlib.Path("started").write_text(f"{os.getpid()}\\n")
    while os.path.exists("hold"):
        time.sleep(0.02)
    return build_tokenizer(*arguments)

build.build_tokenizer = slowly
"""


def test_a_job_that_outlives_its_run_cannot_overwrite_a_later_runs_files(tmp_path):
    project = Project(tmp_path, {"splits": {"a": {"sources": [write_corpus(tmp_path, "a", 3)]}}})
    (tmp_path / "sitecustomize.py").write_text(SLOW_VOCABULARY)
    (tmp_path / "hold").touch()
    started, path = tmp_path / "started", os.environ.get("PYTHONPATH", "")
    with running(project, "vocab", env=os.environ | {"PYTHONPATH": f"{tmp_path}:{path}"}) as first:
        wait_for(lambda: started.exists() and started.read_text())
        orphan = psutil.Process(int(started.read_text()))
        first.kill()
        first.wait()
        project.configure(vocab={"type": "word"})
        project.run("vocab")
        expected = snapshot(project.results)
        assert b"fox" in expected["vocab/units.txt"] and is_alive(orphan)
        (tmp_path / "hold").unlink()
        wait_for(lambda: not is_alive(orphan))
    assert snapshot(project.results) == expected
    assert project.run("vocab").jobs == {}


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_ctrl_c_is_no_failure_of_a_job(project):
    (project.folder / "hold").touch()
    # One job at a time: Python itself prints a traceback if it is interrupted while it starts.
    with (
        (project.folder / "shown").open("w") as shown,
        running(project, "-j1", stderr=shown) as run,
    ):
        wait_for((project.folder / "started").exists)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(120) != 0
    shown = (project.folder / "shown").read_text()
    assert "Interrupted" in shown and "Error" not in shown and "Traceback" not in shown, shown
    (project.folder / "hold").unlink()
    project.run()


def test_a_second_live_run_is_refused(project, capsys):
    (project.folder / "hold").touch()
    with running(project) as first:
        wait_for((project.folder / "started").exists)
        assert "Another run is using results" in project.fail()
        assert main(["clean", str(project.results), "--delete"]) == 1
        assert "Another run" in capsys.readouterr().err
        (project.folder / "hold").unlink()
        assert first.wait(120) == 0


def test_snakemakes_lock_is_lifted_only_once_its_holder_has_died_here(project):
    with_lock = ("--workflow-profile", "none", "--rerun-incomplete")
    (project.folder / "hold").touch()
    with running(project, *with_lock):
        wait_for((project.folder / "started").exists)
        (project.results / "store/lock").unlink()  # as where our own lock does not work
        project.run("parallel")  # a run without Snakemake's lock must not pass for its holder
        assert "LockException" in project.attempt(*with_lock).output
    (project.folder / "hold").unlink()

    (note,) = project.folder.glob(".snakemake/arkwright/holders/*")
    holder = note.read_text()
    note.write_text(f"another_{holder}")
    assert "LockException" in project.attempt(*with_lock).output
    note.write_text(holder)

    foreign = project.folder / ".snakemake/locks/7.input.lock"
    foreign.write_text("results/store/shards/a.tar\nother/results/store/stamps/plan\n")
    project.run("plan")
    assert list(foreign.parent.iterdir()) == [foreign]
    project.run(*with_lock)


def test_a_write_that_fails_is_a_failed_job_and_no_reject(project):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    outcome = project.attempt(preexec_fn=limit_file_size)
    assert outcome.code != 0
    assert "File too large" in outcome.errors[0]
    assert not (project.results / "train/rejects.jsonl").exists()
    project.run()


def test_a_full_disk(project, tmp_path):
    def mount(options):
        command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", project.results]
        return subprocess.run(command, capture_output=True).returncode == 0

    project.results.mkdir()
    if not mount("size=400k"):
        project.run()
        pytest.skip("a small file system cannot be mounted here")
    try:
        outcome = project.attempt()
        assert outcome.code != 0 and "No space left" in outcome.output
        assert mount("remount,size=50m")
        project.run()
        shutil.copytree(project.results, tmp_path / "saved")
    finally:
        subprocess.run(["umount", project.results], check=True)
    shutil.copytree(tmp_path / "saved", project.results, dirs_exist_ok=True)
