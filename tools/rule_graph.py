"""Draw docs/rules.svg from Snakemake's own rule graph."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
MORE_STAGES = {
    "egs": {"splits": ["train"], "min_frames": 100, "max_frames": 200},
    "export": {"audio": {}},
    "parallel": {"ende": {"splits": {"train": {"tsv": "demo/parallel/dev.tsv"}}}},
}
# These have no inputs, so Snakemake draws no edge, though a checkpoint decides their jobs.
PLANNED_BY = {
    "copy_audio": "plan_export",
    "pack": "plan_split",
    "write_egs": "plan_egs",
    "parallel_clean": "parallel_plan",
}
STYLE = """
graph [bgcolor=white, pad=0.2, nodesep=0.25, ranksep=0.3, fontname=Helvetica, fontsize=11,
       label="\\nBlue rules do the heavy work, and go to the cluster if there is one."]
node [shape=box, style="rounded,filled", color="#8c959f", fillcolor="#f6f8fa",
      fontname=Helvetica, fontsize=11, height=0.3]
edge [color="#8c959f", arrowsize=0.7]
"""
CLUSTER_STYLE = 'color="#0969da", fillcolor="#ddf4ff"'


def rule_edges() -> set[tuple[str, str]]:
    """Rules behind a checkpoint show only once it has run, so this runs the demo first."""
    config = yaml.safe_load((ROOT / "config/config.yaml").read_bytes()) | MORE_STAGES
    snakemake = [sys.executable, "-m", "snakemake", "-s", str(ROOT / "Snakefile")]
    snakemake += ["--configfile", "config.yaml", "--quiet", "all", "-j", "2"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "demo").symlink_to(ROOT / "demo")
        Path(folder, "config.yaml").write_text(yaml.safe_dump(config))
        subprocess.run(snakemake, cwd=folder, check=True)
        graph = subprocess.check_output([*snakemake, "--rulegraph"], cwd=folder, text=True)
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    return {(names[tail], names[head]) for tail, head in re.findall(r"(\d+) -> (\d+)", graph)}


def rule_bodies() -> dict[str, str]:
    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    bodies = re.split(r"^ *(?:rule|checkpoint)\b", text, flags=re.MULTILINE)
    # A rule that works has a log of its own name.
    logs = ((re.search(r'"logs/(\w+)', body), body) for body in bodies)
    return {log[1]: body for log, body in logs if log}


def to_dot(edges: set[tuple[str, str]], bodies: dict[str, str]) -> str:
    drawn = sorted(edge for edge in edges if bodies.keys() >= {*edge})
    lines = [f"{tail} -> {head}" for tail, head in drawn]
    lines += [f"{plan} -> {rule}" for rule, plan in PLANNED_BY.items()]
    for rule in sorted({rule for edge in drawn for rule in edge}):
        if "localrule: True" not in bodies[rule]:
            lines.append(f"{rule} [{CLUSTER_STYLE}]")
    return "\n".join(["strict digraph rules {", STYLE, *lines, "}"])


if __name__ == "__main__":
    # tred leaves out each edge that a longer way implies.
    reduced = subprocess.check_output(["tred"], input=to_dot(rule_edges(), rule_bodies()).encode())
    (ROOT / "docs/rules.svg").write_bytes(subprocess.check_output(["dot", "-Tsvg"], input=reduced))
