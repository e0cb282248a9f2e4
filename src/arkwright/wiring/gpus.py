"""Holds a local run to one GPU job for each GPU, as every job opens a context on its own."""

import subprocess
import sys

from arkwright.wiring.flow import Flow

_COUNT = "import torch; print(torch.cuda.device_count())"


def limit_gpu_jobs(flow: Flow, is_real_run: bool) -> None:
    """Call this once the executor is known, and before jobs are scheduled."""
    workflow, features = flow.workflow, flow.config.features
    devices = [features.device] if flow.config.computes_features else []
    devices += [flow.config.recogniser.device] if flow.config.recogniser else []
    wanted = is_real_run and "cuda" in devices
    if wanted and workflow.local_exec and "gpu" not in workflow.global_resources:
        # Without a GPU one job still starts, and says what is missing.
        workflow.register_resource("gpu", max(_visible_gpus(), 1))


def _visible_gpus() -> int:
    """As the jobs will see them. Another process asks, so that this one stays without torch."""
    done = subprocess.run([sys.executable, "-P", "-c", _COUNT], capture_output=True, text=True)
    return int(done.stdout.split()[-1]) if done.returncode == 0 else 0
