"""A job uses no more threads than it was given, which is one."""

import json

from workflow_support import ROOT, Project, read_jsonl, write_corpus

# Libraries keep their pools, so a job's end is the time to count.
PROBE = """
import json, os, sys
from arkwright.store.job import Job

def report(job, save_record=Job.save_record):
    save_record(job)
    tasks = [f"/proc/self/task/{task}/comm" for task in os.listdir("/proc/self/task")]
    sizes = [("pyarrow", "cpu_count"), ("pyarrow", "io_thread_count")]
    sizes += [("torch", "get_num_threads")]
    pools = {f: getattr(sys.modules[m], f)() for m, f in sizes if m in sys.modules}
    found = {
        "step": job.record.step,
        "threads": [open(task).read().strip() for task in tasks],
        "pools": pools,
        "numpy": "numpy" in sys.modules,
    }
    with open("threads.jsonl", "a") as file:
        file.write(json.dumps(found) + "\\n")

Job.save_record = report
"""
# It sleeps, but for handing memory back to the system.
ALLOCATOR = "jemalloc_bg_thd"


def test_every_job_keeps_to_one_thread(tmp_path):
    pairs = {"src": f"{ROOT}/demo/parallel/train.en", "trg": f"{ROOT}/demo/parallel/train.de"}
    config = {
        "splits": {"train": {"sources": [write_corpus(tmp_path, "a", 6)]}},
        "features": {"engine": "torch"},
        "egs": {"splits": ["train"], "min_frames": 10, "max_frames": 20, "min_archives": 1}
        | {"diagnostic_archives": 0},
        "parallel": {"ende": {"splits": {"train": pairs}}},
    }
    (tmp_path / "probe").mkdir()
    (tmp_path / "probe/sitecustomize.py").write_text(PROBE)
    # As a login script might have set them.
    greedy = {f"{name}_NUM_THREADS": "8" for name in ("OMP", "OPENBLAS", "MKL")}
    Project(tmp_path, config).run(env=greedy | {"PYTHONPATH": str(tmp_path / "probe")})

    jobs = read_jsonl(tmp_path / "threads.jsonl")
    assert len({pool for job in jobs for pool in job["pools"]}) == 3
    assert any(job["numpy"] for job in jobs)
    for job in jobs:
        # Arrow may hand its reads to a thread that only waits for the disk.
        most = 1 + ("io_thread_count" in job["pools"])
        assert len([name for name in job["threads"] if name != ALLOCATOR]) <= most, json.dumps(job)
        assert set(job["pools"].values()) <= {1}, json.dumps(job)
