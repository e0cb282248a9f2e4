"""Run a function of `training_programs` on two ranks, as torchrun would start them."""

import importlib
import json
import multiprocessing
import os
import socket
from functools import partial
from multiprocessing.connection import wait

# Imported once, by the process that all ranks are forked from.
_SLOW = ["lightning", "transformers.trainer_seq2seq", "arkwright.loader.speech.loader"]


def on_two_ranks(program, folder, *arguments):
    """What each rank returned."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_SLOW)
    ranks = [context.Process(target=_run, args=(n, program, folder, arguments)) for n in (0, 1)]
    for rank in ranks:
        rank.start()
    try:
        running = {rank.sentinel: rank for rank in ranks}
        while running:
            ended = wait(running, timeout=600)
            assert ended, "the ranks wait for each other"
            for rank in map(running.pop, ended):
                rank.join()
                assert rank.exitcode == 0
    finally:
        for rank in ranks:
            rank.kill()
    return [json.loads((folder / f"rank{rank}.json").read_text()) for rank in (0, 1)]


def _run(rank, program, folder, arguments):
    import torch.distributed as dist

    interfaces = [name for _, name in socket.if_nameindex()]
    os.environ |= {
        **dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)),
        **dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), "2"),
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": "29500",
        "GLOO_SOCKET_IFNAME": "lo0" if "lo0" in interfaces else "lo",
        "CUDA_VISIBLE_DEVICES": "",
        "ACCELERATE_USE_CPU": "true",
    }
    # The framework starts the group, but through a file: its port would be open beyond loopback.
    meeting = {"init_method": (folder / "meeting").as_uri(), "rank": rank, "world_size": 2}
    dist.init_process_group = partial(dist.init_process_group, **meeting)
    multiprocessing.set_start_method("fork", force=True)
    os.chdir(folder)
    result = getattr(importlib.import_module("consumers.training_programs"), program)(*arguments)
    (folder / f"rank{rank}.json").write_text(json.dumps(result))
    dist.barrier()
    dist.destroy_process_group()
