"""Print pip constraints that hold each dependency to the lowest version in pyproject.toml."""

import re
import tomllib
from itertools import chain
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())[
        "project"
    ]
    for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
        if bound := re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement):
            print(f"{bound[1]}=={bound[2]}")
        elif requirement in project["dependencies"]:
            raise SystemExit(f"{requirement} needs a lower bound, as in NAME>=VERSION")
