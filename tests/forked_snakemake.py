"""Snakemake's own command line, run in a fork of a process that has already imported it.

The import takes longer than most of the tests' runs do.
"""

import multiprocessing
import os
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("snakemake.cli", "snakemake.report.html_reporter", "smart_open", "yte"),
        *("snakemake_executor_plugin_slurm", "snakemake_executor_plugin_cluster_generic"),
        *("arkwright.wiring.run", "arkwright.wiring.speech", "arkwright.wiring.parallel"),
    ]
)


def run_in_fork(arguments, folder, output):
    """Return the exit status; all that is printed goes to the file `output`."""
    process = _CONTEXT.Process(target=_run, args=(arguments, folder, output, dict(os.environ)))
    process.start()
    process.join(600)
    if process.is_alive():
        process.kill()
        raise TimeoutError(arguments)
    return process.exitcode


def _run(arguments, folder, output, environment):
    from snakemake.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(descriptor, stream)
    sys.argv = ["snakemake", *arguments]
    main(arguments)
