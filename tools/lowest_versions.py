"""Print pip constraints that hold each dependency to the lowest version in pyproject.toml.

The extras are left out, as the Slurm plugin needs a later NumPy than Arkwright does.
"""

import re
import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"

if __name__ == "__main__":
    for requirement in tomllib.loads(PYPROJECT.read_text())["project"]["dependencies"]:
        if not (bound := re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement)):
            raise SystemExit(f"{requirement} needs a lower bound, as in NAME>=VERSION")
        print(f"{bound[1]}=={bound[2]}")
