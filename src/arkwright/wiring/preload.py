"""Importing, in the process that forks the jobs, what each of them would otherwise import."""

import ast
import gc
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

# What a module imports only once it is used.
_ON_FIRST_USE = {
    "runpy": ("pkgutil",),
    "arkwright.formats.textfile": ("charset_normalizer",),
    "arkwright.features.engines": ("arkwright.features.native.engine",),
    "pyarrow": ("pyarrow.compute", "numpy.ma", "dateutil.relativedelta"),
    "arkwright.report.page": ("soundfile", "numpy.fft", "PIL.PngImagePlugin"),
}


def import_basics() -> None:
    """Those of any run's first job."""
    with suppress(Exception):  # the job will meet the same fault, and report it
        import_module("arkwright.store.script")
        import_module("numpy")
        # pydantic searches all packages for plugins as it builds its first model.
        import_module("arkwright.config.workflow").TextOptions()


@cache
def import_for(script: str) -> None:
    with suppress(Exception):
        body = ast.parse(Path(script).read_bytes()).body
        imports = [it for it in body if isinstance(it, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module([*imports], []), script, "exec"), {})
    for module, later in _ON_FIRST_USE.items():
        for name in later if module in sys.modules else ():
            with suppress(Exception):
                import_module(name)
    gc.freeze()
