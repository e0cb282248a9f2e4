"""Fail on a circle of imports. import-linter misses those through a package's own `__init__`."""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("arkwright", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    TopologicalSorter(imports).prepare()
except CycleError as error:
    sys.exit(f"These modules import each other: {' -> '.join(reversed(error.args[1]))}")
