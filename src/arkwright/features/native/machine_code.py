"""Compiles the kernel once for each kind of processor, and loads it without importing Numba.

Numba's own cache would cost every job the import of Numba. It also fails where no folder is
writable, and it numbers its files through a shared index that two jobs can update at once. Here a
file is named by everything that its content depends on, and appears whole or not at all.
"""

import ctypes
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import llvmlite
import llvmlite.binding as llvm
import platformdirs
import xxhash

from arkwright.atomic import write_atomically
from arkwright.errors import ArkwrightError
from arkwright.hashing import digest, file_checksum

_SOURCES = Path(__file__).parent
ENTRY_PREFIX = "arkwright_"
# The functions of kernel.py that can be called, and how many whole numbers each takes.
ENTRIES = {"features": 7, "statistics": 5}
_CHECKSUM_BYTES = 8
_LOCK = threading.Lock()


class Processor(NamedTuple):
    name: str
    features: str


def host_processor() -> Processor:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system; the name then implies them.
        features = ""
    return Processor(llvm.get_host_cpu_name(), features)


def load_kernel() -> SimpleNamespace:
    with _LOCK:
        return _load(host_processor())


@cache
def _load(processor: Processor) -> SimpleNamespace:
    name = _file_name(processor)
    code = _read_cached(name)
    if code is None:
        code = _compile(processor)
        _write_cached(name, code)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(processor))
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    kernel = SimpleNamespace(linker=linker)  # which owns the memory that holds the code
    for entry, arguments in ENTRIES.items():
        signature = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arguments)
        setattr(kernel, entry, signature(linker.get_function_address(ENTRY_PREFIX + entry)))
    return kernel


def _file_name(processor: Processor) -> str:
    sources = [file_checksum(path) for path in sorted(_SOURCES.glob("*.py"))]
    return f"kernel-{digest(sources, llvmlite.__version__, llvm.get_process_triple(), processor)}"


def target_machine(processor: Processor) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(processor.name, processor.features, opt=3, jit=True)


def _compile(processor: Processor) -> bytes:
    """In a process of its own, so that Numba's memory and settings stay apart from the caller's."""
    environment = {key: value for key, value in os.environ.items() if key[:6] != "NUMBA_"}
    # Optimising once, at the end, is far quicker than letting Numba do it for every function.
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", "-m", f"{__package__}.compiler", *processor]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise ArkwrightError(
            f"Numba could not compile the feature kernel (status {done.returncode}). Reinstall "
            f"numba, or set features.engine to torch.\n{done.stderr.decode(errors='replace')}"
        )
    return bytes.fromhex(done.stdout.split()[-1].decode())


def _cache_folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "arkwright") if chosen else platformdirs.user_cache_path("arkwright")


def _read_cached(name: str) -> bytes | None:
    with suppress(OSError):
        content = (_cache_folder() / name).read_bytes()
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum == xxhash.xxh3_64_digest(code):
            return code
    return None


def _write_cached(name: str, code: bytes) -> None:
    """Where the folder cannot be written, every process compiles for itself."""
    with suppress(OSError):
        write_atomically(_cache_folder() / name, xxhash.xxh3_64_digest(code) + code)
