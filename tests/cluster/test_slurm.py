"""Both cluster profiles, on a real Slurm."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from cluster.local_slurm import Refused, local_slurm, slurm, wait_for
from workflow_support import assert_same_files, snapshot

from arkwright.cli.main import main

pytestmark = pytest.mark.slurm

LOG = "snakemake.out"
# Only the polling differs from the profiles as they are shipped. This Slurm keeps no accounts.
PROFILES = {
    "slurm": ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"],
    "cluster-generic": ["--seconds-between-status-checks", "1"],
}


@pytest.fixture(scope="module")
def daemons():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it, too, cleans up
    try:
        with local_slurm() as processes:
            yield processes
    except Refused as refusal:
        pytest.exit(str(refusal), returncode=1)


@contextmanager
def snakemake(folder, *arguments, env=None):
    log = folder / LOG
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments],
            cwd=folder,
            env=os.environ | {"ARKWRIGHT_VERBOSE": "1"} | (env or {}),
            stdout=output,
            stderr=output,
        )
    try:
        yield process, lambda: log.read_text()[-6000:]
    finally:
        process.kill()
        process.wait()


def on_cluster(folder, profile, *arguments, **options):
    chosen = ("--workflow-profile", f"profiles/{profile}", *PROFILES[profile])
    return snakemake(folder, *chosen, *arguments, **options)


def known_jobs():
    lines = slurm("scontrol", "--oneliner", "show", "job").splitlines()
    jobs = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]
    return {job["JobId"]: job for job in jobs if job}


def listening_addresses(programs):
    """For each of these programs that is running, the addresses of its listening TCP sockets."""
    sockets = {}
    for table in Path("/proc/net").glob("tcp*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if row[3] == "0A":
                sockets[f"socket:[{row[9]}]"] = bytes.fromhex(row[1].partition(":")[0])[::-1]
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (name := (process / "comm").read_text().strip()) in programs:
                links = map(os.readlink, (process / "fd").iterdir())
                found |= {(name, tuple(sockets[link])) for link in links if link in sockets}
    return found


def submitted_rules(project):
    """One for each job that the latest run did not keep local."""
    return re.findall(r"^rule (\w+):", (project / LOG).read_text(), re.MULTILINE)


def run_on_cluster(project, profile, *targets):
    """Return the rules that went to Slurm, having checked what they asked for."""
    before, listening = known_jobs(), set()
    programs = {"slurmctld", "slurmd"} | ({"srun"} if profile == "slurm" else set())
    with on_cluster(project, profile, *targets) as (process, log):

        def has_ended():
            if {name for name, _ in listening} != programs:
                listening.update(listening_addresses(programs))
            return process.poll() is not None

        wait_for(has_ended, log, seconds=400)
        assert process.returncode == 0, log()
    assert {name for name, _ in listening} == programs
    assert all(len(address) == 4 and address[0] == 127 for _, address in listening), listening

    jobs = [job for number, job in known_jobs().items() if number not in before]
    for job in jobs:
        assert (job["JobState"], job["NumCPUs"]) == ("COMPLETED", "1")
        assert "gpu" not in " ".join(value for key, value in job.items() if "tres" in key.lower())
    rules = submitted_rules(project)
    assert len(rules) == len(jobs)
    return set(rules)


def kill_once_a_job_runs(project, profile, *targets):
    """Kill Snakemake alone, which leaves its lock behind and its first jobs in Slurm."""
    with on_cluster(project, profile, *targets) as (_, log):
        wait_for(lambda: slurm("squeue", "-h", "-t", "running", "-o", "%i"), log)
    assert any(project.glob(".snakemake/locks/*"))


def test_the_demo_gives_the_bytes_of_a_local_run_though_killed(daemons, tmp_path):
    project = tmp_path / "a project"
    assert main(["init", str(project)]) == 0
    with snakemake(project, "-j2") as (process, log):
        assert process.wait(300) == 0, log()
    local = snapshot(project / "results")
    shutil.rmtree(project / "results")

    # A job costs seconds of start-up, so each profile gets one part of the demo.
    kill_once_a_job_runs(project, "slurm", "features")
    before_the_kill = set(submitted_rules(project))
    assert before_the_kill == {"pack"}
    # Whether it packs again depends on how far the killed run's jobs have got.
    assert before_the_kill | run_on_cluster(project, "slurm", "features") == {"pack", "extract"}
    rest = run_on_cluster(project, "cluster-generic")
    assert rest == {"parallel_clean", "parallel_fit", "parallel_encode", "write_egs"}
    assert_same_files(snapshot(project / "results"), local)


# The Slurm plugin waits ten seconds longer each time, so its third attempt is left out.
@pytest.mark.parametrize(("profile", "count"), [("slurm", 2), ("cluster-generic", 3)])
def test_a_gpu_job_that_is_killed_comes_back_asking_for_more(daemons, tmp_path, profile, count):
    assert main(["init", str(tmp_path)]) == 0
    (tmp_path / "config/config.yaml").write_text(
        "splits: {train: {sources: [{format: kaldi, path: demo/kaldi/dev}]}}\n"
        "shards: {enabled: false}\n"
        "features: {device: cuda}\n"
    )
    # This partition takes jobs and never starts them, so it is the same with a GPU and without.
    closed = {"SBATCH_PARTITION": "closed"}
    settings = ["--set-resources", "extract:slurm_partition=closed"]
    attempts = []
    with on_cluster(tmp_path, profile, "features", *settings, env=closed) as (_, log):
        for attempt in range(count):
            if attempt:
                slurm("scancel", attempts[-1]["JobId"])
            number = wait_for(lambda: slurm("squeue", "-h", "-t", "pending", "-o", "%i"), log)
            attempts.append(known_jobs()[number])
    slurm("scancel", attempts[-1]["JobId"])

    assert all(job["TresPerJob"].endswith("gpu:1") for job in attempts)
    assert [job["MinMemoryNode"] for job in attempts] == ["6000M", "12000M", "24000M"][:count]
    assert [job["TimeLimit"] for job in attempts] == ["01:00:00", "02:00:00", "04:00:00"][:count]
