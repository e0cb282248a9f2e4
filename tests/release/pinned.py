"""Two tiny projects as release 0.1.0 left them, and the loaders whose states it saved.

Lists, records and Snakemake's metadata hold absolute paths. So the projects are unpacked in the
very place where they were made, one test at a time: no byte differs from what an upgrade meets.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
ARCHIVE = HERE / "pinned.tar.xz"
CONFIG_KEYS = HERE / "config_keys.txt"

PLACE = Path("/tmp/arkwright-pinned-release")
WITH_SHARDS, WITHOUT_SHARDS = PLACE / "with-shards", PLACE / "without-shards"
SAVED = PLACE / "saved.json"
# The commands in wav.scp name the Python in here.
ENVIRONMENT = PLACE / "environment"

_SPEECH = {"features": {"num_mel_bins": 12}, "batch": {"size": 2}}
_AUGMENTED = _SPEECH | {
    "speed": {},
    "cmvn": {"path": str(WITH_SHARDS / "results/cmvn/global_cmvn")},
    "masks": {"max_frames": 5, "max_bins": 3},
}
LOADERS = {
    "shards": (WITH_SHARDS, "train/shards.list", _AUGMENTED),
    "stream": (WITH_SHARDS, "../shards-alone.list", _SPEECH),
    "raw": (WITH_SHARDS, "train/data.list", _AUGMENTED),
    "features": (WITH_SHARDS, "train/feats.scp", {"batch": {"max_frames": 70}}),
    "old format": (WITH_SHARDS, "train/format.feats.data", _SPEECH),
    "raw without shards": (WITHOUT_SHARDS, "train/data.list", _SPEECH | {"batch": {"size": 1}}),
    "parallel": (WITH_SHARDS, "parallel/ende/train", {"batch": {"max_tokens": 16}}),
}


@contextmanager
def empty_place():
    with open(os.open(f"{PLACE}.lock", os.O_CREAT | os.O_NOFOLLOW, 0o644)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if PLACE.exists():
            shutil.rmtree(PLACE)
        PLACE.mkdir(0o700)
        try:
            ENVIRONMENT.symlink_to(sys.prefix)
            yield
        finally:
            shutil.rmtree(PLACE)


def unpack():
    with tarfile.open(ARCHIVE) as tar:
        for member in tar:
            path = PLACE / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.issym():
                path.symlink_to(member.linkname)
            elif member.isdir():
                path.mkdir(exist_ok=True)
            else:
                path.write_bytes(tar.extractfile(member).read())
        # Afterwards, as a new file changes its folder's time.
        for member in tar.getmembers():
            # Chunk names depend on the nanoseconds, which tarfile's floats would round.
            time = int(member.pax_headers["mtime"].replace(".", ""))
            os.utime(PLACE / member.name, ns=(time, time), follow_symlinks=False)


def run(folder, *arguments, python=sys.executable):
    """Run Python, which must succeed; return its standard output."""
    done = subprocess.run([python, *map(str, arguments)], cwd=folder, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-6000:]
    return done.stdout.decode()


def make_loader(name):
    from arkwright.loader import ParallelLoader, SpeechLoader

    project, source, config = LOADERS[name]
    results, rank = project / "results", {"rank": 1, "world_size": 2, "seed": 5}
    if name == "parallel":
        return ParallelLoader(results / source, config, **rank)
    return SpeechLoader(results / source, results / "vocab", config, **rank)


def plain(batch):
    """A batch as JSON values. A frame of features is cut down to its mean."""
    values = batch | ({"feats": batch["feats"].mean(axis=2).tolist()} if "feats" in batch else {})
    return {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in values.items()}


def examples():
    """The key, label and mean of each frame of every training example."""
    from arkwright.loader import EgsDataset

    egs, found = EgsDataset(WITH_SHARDS / "results/train/egs/egs.list"), []
    for subset in range(egs.num_subsets):
        egs.set_subset(subset)
        for key, (features, label) in zip(egs.keys, egs, strict=True):
            found.append(plain({"keys": [key], "label": label, "feats": features.T[None]}))
    return found


def config_facts(schema, node=None, key=""):
    """A line for each key of a JSON schema, for its default, and for each of its choices."""
    node = schema if node is None else node
    if "$ref" in node:
        yield from config_facts(schema, schema["$defs"][node["$ref"].rpartition("/")[2]], key)
    for form in [*node.get("anyOf", []), *node.get("oneOf", [])]:
        yield from config_facts(schema, form, key)
    for choice in [node["const"]] if "const" in node else node.get("enum", []):
        yield f"{key} takes {choice!r}"
    for name, child in node.get("properties", {}).items():
        name = f"{key}.{name}".lstrip(".")
        yield name if child.get("default") is None else f"{name} is {child['default']!r} by default"
        yield from config_facts(schema, child, name)
    named = [node.get("additionalProperties"), *node.get("patternProperties", {}).values()]
    for child, suffix in [(node.get("items"), "[]"), *((child, ".NAME") for child in named)]:
        if isinstance(child, dict):
            yield from config_facts(schema, child, key + suffix)
