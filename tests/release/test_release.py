"""What release 0.1.0 stored and promised still holds. Only public interfaces are used here."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import kaldiio
import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile
from release import pinned
from release.pinned import WITH_SHARDS, WITHOUT_SHARDS

import arkwright
from arkwright.text import load_tokenizer

each_project = pytest.mark.parametrize(
    "project", [WITH_SHARDS, WITHOUT_SHARDS], ids=lambda path: path.name
)


@pytest.fixture
def saved():
    """Unpack the projects afresh; give the saved loader states and what should follow them."""
    with pinned.empty_place():
        pinned.unpack()
        yield json.loads(pinned.SAVED.read_bytes())


def command(project, *arguments):
    return pinned.run(project, "-m", "arkwright", *arguments)


def snakemake(project, *targets):
    """With the Snakefile and the profile that the released `init` wrote."""
    pinned.run(project, "-m", "snakemake", "-j2", *targets)


def chunk_files(project):
    """What only a chunk's job writes, each with its inode and time."""
    store = project / "results/store"
    paths = list(store.glob("audio/**/*.wav"))
    for stage in ("shards", "features", "egs", "parallel"):
        paths += [p for p in store.glob(f"{stage}/*") if p.suffix in (".tar", ".ark", ".record")]
    return {str(p.relative_to(store)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in paths}


def outputs(project):
    """The content of each public file that does not describe the run itself."""
    results, found = project / "results", {}
    for path in filter(Path.is_file, results.rglob("*")):
        name = str(path.relative_to(results))
        if name.startswith(("store/", "logs/", "report.html", "provenance.json")):
            continue
        if path.name == "manifest.parquet":  # it may gain columns
            table = pq.read_table(path)
            for field in table.schema:
                found[f"{name}: {field.name}"] = field.type, table[field.name].to_pylist()
        else:
            # The commands in wav.scp name the Python that ran last.
            found[name] = re.sub(rb"\S+(?= -m arkwright wav )", b"python", path.read_bytes())
    return found


def differing(released, ours):
    return sorted(name for name in released if ours.get(name) != released[name])


def assert_same_batches(batches, expected, tolerance=1e-3):
    assert len(batches) == len(expected) > 0
    for batch, known in zip(batches, expected, strict=True):
        for name, value in known.items():
            if name == "feats":
                np.testing.assert_allclose(batch[name], value, atol=tolerance)
            else:
                assert batch[name] == value, name


def assert_loaders_resume(saved, project):
    for name in (name for name, (home, *_) in pinned.LOADERS.items() if home == project):
        loader = pinned.make_loader(name)
        loader.load_state_dict(saved[name]["state"])
        assert_same_batches(list(map(pinned.plain, loader)), saved[name]["batches"])


@each_project
def test_saved_loader_states_resume(saved, project):
    assert_loaders_resume(saved, project)


def test_the_examples_are_read_as_before(saved):
    assert_same_batches(pinned.examples(), saved["egs"])


@each_project
def test_the_tokenizer_gives_the_stored_ids(saved, project):
    tokenizer, train = load_tokenizer(project / "results/vocab"), project / "results/train"
    texts = [line.split(" ", 1) for line in (train / "text").read_bytes().decode().splitlines()]
    ours = [" ".join([key, *map(str, tokenizer.encode(text))]) for key, text in texts]
    assert ours == (train / "token_ids").read_bytes().decode().splitlines()


@each_project
def test_show_tells_of_accepted_and_rejected_keys(saved, project, tmp_path):
    assert "NA" in command(project, "show", "results", "007", "--wav", tmp_path / "kept.wav")
    rejected = command(project, "show", "results", "bob-short", "--wav", tmp_path / "short.wav")
    assert "too_short" in rejected
    for ours, source in (("kept.wav", "007.wav"), ("short.wav", "short.wav")):
        expected = soundfile.read(project / "corpus" / source)[0]
        np.testing.assert_array_equal(soundfile.read(tmp_path / ours)[0], expected)


def test_the_stored_commands_of_wav_scp_still_run(saved):
    train = WITHOUT_SHARDS / "results/train"
    values = dict(line.split(" ", 1) for line in (train / "wav.scp").read_text().splitlines())
    rows = {row["key"]: row for row in pq.read_table(train / "manifest.parquet").to_pylist()}
    for key in ("sp1.1-dee-1", "ann-left"):
        wav = subprocess.check_output(values[key].removesuffix("|"), shell=True)
        assert soundfile.info(io.BytesIO(wav)).frames == rows[key]["num_samples"]


@each_project
def test_it_verifies_and_clean_takes_nothing_in_use(saved, project):
    chunks, lists = chunk_files(project), outputs(project)
    command(project, "verify", "results")
    command(project, "clean", "results", "--delete")
    assert chunk_files(project) == chunks
    assert outputs(project) == lists
    command(project, "verify", "results")


def test_verify_still_knows_the_released_checksums(saved):
    tar = min((WITH_SHARDS / "results/store/shards").glob("*.tar"))
    tar.write_bytes(tar.read_bytes()[:-1] + b"\1")
    verify = [sys.executable, "-m", "arkwright", "verify", WITH_SHARDS / "results"]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert done.returncode == 1
    assert tar.name in done.stdout


@each_project
def test_a_rerun_decodes_nothing_and_keeps_the_lists(saved, project):
    chunks, lists = chunk_files(project), outputs(project)
    assert any((project / ".snakemake/metadata").iterdir())
    if project == WITHOUT_SHARDS:
        shutil.rmtree(project / ".snakemake")
    else:
        snakemake(project, "results/train/text")
        other_splits_key = (project / "results/dev/text").read_text().split()[0]
        assert other_splits_key in command(project, "show", "results", other_splits_key)
    snakemake(project)
    assert chunk_files(project) == chunks
    assert differing(lists, outputs(project)) == []

    command(project, "clean", "results", "--delete")
    assert chunk_files(project) == chunks
    command(project, "verify", "results")
    assert_loaders_resume(saved, project)


def test_a_stored_chunk_that_would_now_be_decoded_otherwise_is_redone_alone(saved):
    path = WITH_SHARDS / "corpus/both.wav"
    status, (frames, rate) = path.stat(), soundfile.read(path, dtype="int16")
    # The release would have stored the mix of these too, under the same name.
    soundfile.write(path, np.stack([frames[:, 0], -frames[:, 0]], axis=1), rate)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    before = chunk_files(WITH_SHARDS)
    snakemake(WITH_SHARDS, "lists")
    after = chunk_files(WITH_SHARDS)
    records = [name for name in before if name.startswith("shards") and name.endswith(".record")]
    assert sum(after[name] != before[name] for name in records) == 1 < len(records)
    rows = pq.read_table(WITH_SHARDS / "results/train/manifest.parquet").to_pylist()
    assert {row["recording_channel"] for row in rows if row["original_key"] == "ann-both.1"} == {0}


def numbers(project):
    """What may be rounded differently on another processor, by file and key."""
    results, found = project / "results", {}
    for name in ("feats.scp", "cmvn.scp", "cmvn_utt.scp"):
        for scp in results.glob(f"*/{name}"):
            found |= {(scp, key): value for key, value in kaldiio.load_scp(str(scp)).items()}
    for name in ("global.mat", "global.txt"):
        found[name] = kaldiio.load_mat(str(results / "cmvn" / name))
    found["global.npy"] = np.load(results / "cmvn/global.npy")
    return found | json.loads((results / "cmvn/global_cmvn").read_bytes())


@each_project
def test_a_fresh_run_gives_the_released_names_and_lists(saved, project):
    chunks, lists, matrices = chunk_files(project), outputs(project), numbers(project)
    shutil.rmtree(project / "results")
    shutil.rmtree(project / ".snakemake")
    snakemake(project)
    assert sorted(chunk_files(project)) == sorted(chunks)
    # Numbers are compared below, and a model's bytes depend on SentencePiece's version.
    inexact = re.compile(r"^cmvn/|\.ark$|\.model$")
    ours = outputs(project)
    assert lists.keys() <= ours.keys()
    assert [name for name in differing(lists, ours) if not inexact.search(name)] == []

    # Where compression rounds the other way, a value moves by a whole step.
    tolerance = 0.01 if project == WITH_SHARDS else 0.5
    for name, matrix in numbers(project).items():
        np.testing.assert_allclose(matrix, matrices[name], 1e-3, tolerance, err_msg=str(name))
    if project == WITH_SHARDS:
        assert_same_batches(pinned.examples(), saved["egs"], tolerance)
        assert_loaders_resume(saved, project)


def test_a_program_that_uses_every_public_name_runs(saved):
    pinned.run(WITH_SHARDS, "-P", pinned.HERE / "public_names.py")


def test_every_configuration_key_keeps_its_default_and_its_choices():
    schema = Path(arkwright.snakefile()).parent / "workflow/schemas/config.schema.json"
    ours = set(pinned.config_facts(json.loads(schema.read_bytes())))
    assert [line for line in pinned.CONFIG_KEYS.read_text().splitlines() if line not in ours] == []
