"""However a file is asked for, exit 0 means that it matches today's sources and settings."""

import os
import random
import shutil

import pytest
from install.own_project import OwnProject
from workflow_support import (
    ROOT,
    Project,
    noise,
    read_jsonl,
    read_table,
    snapshot,
    write_corpus,
    write_jsonl,
    write_wav,
)

from arkwright.cli.main import main


def configuration(folder):
    for side, word in (("en", "owl"), ("de", "Eule")):
        (folder / f"pairs.{side}").write_text("".join(f"{word} {n}\n" for n in range(6)))
    pairs = {"src": "pairs.en", "trg": "pairs.de"}
    return {
        "splits": {
            "train": {"sources": [write_corpus(folder, "train", 9)]},
            "dev": {"sources": [write_corpus(folder, "dev", 2, 1)]},
        },
        "chunks": {"utterances": 4},
        "parallel": {"ende": {"splits": {"train": pairs}, "vocab": {"type": "word"}}},
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("freshness") / "project")
    project.configure(configuration(project.folder))
    project.run()
    shutil.copytree(project.folder, project.folder.with_name("backup"))
    return project


@pytest.fixture
def project(finished):
    shutil.rmtree(finished.folder)
    shutil.copytree(finished.folder.with_name("backup"), finished.folder)
    return finished


def set_text(project, text, name="train", number=0):
    lines = read_jsonl(project.folder / f"{name}.jsonl")
    lines[number]["txt"] = text
    write_jsonl(project.folder / f"{name}.jsonl", lines)


def states(folder):
    found = {path: path.lstat() for path in folder.rglob("*")}
    return {path: (it.st_ino, it.st_size, it.st_ctime_ns) for path, it in found.items()}


def test_a_file_asked_for_by_name_follows_each_edit(project):
    import kaldiio

    project.configure(features={"num_mel_bins": 23})
    project.run("results/train/feats.scp")
    matrices = kaldiio.load_scp(str(project.results / "train/feats.scp")).values()
    assert {matrix.shape[1] for matrix in matrices} == {23}

    set_text(project, "mended")
    project.run("results/train/text")
    assert read_table(project.results / "train/text")["train0-000"] == "mended"

    project.configure(vocab={"type": "word"})
    project.run("results/vocab/units.txt")
    assert "mended" in read_table(project.results / "vocab/units.txt")
    assert project.run("results/vocab/units.txt", "results/train/text").jobs == {}


def test_every_public_file_has_a_rule(demo_results, tmp_path):
    shutil.copytree(ROOT / "demo", tmp_path / "demo")
    shutil.copy(ROOT / "config/config.yaml", tmp_path / "config.yaml")
    names = [str(path.relative_to(demo_results)) for path in demo_results.rglob("*")]
    files = [it for it in names if (demo_results / it).is_file()]
    public = [f"results/{it}" for it in files if not it.startswith(("store/", "logs/"))]
    assert len(public) > 60
    Project(tmp_path).run("--dry-run", *public)


RULES_OF_UNUSED_FEATURES = (
    *("export", "publish", "fetch", "mirror", "decompress"),
    *("select", "shortlist", "survey", "recognise", "segment"),
)


def test_a_users_rule_in_a_project_made_by_init(tmp_path):
    assert main(["init", str(tmp_path / "mine")]) == 0
    project = OwnProject(tmp_path / "mine")
    Project(project.folder, configuration(project.folder))
    (project.folder / "config.yaml").replace(project.folder / "config/config.yaml")
    wanted = ["train/shards.list", "train/cmvn.scp", "dev/rejects.jsonl", "vocab/speakers.txt"]
    wanted = [f"results/{name}" for name in (*wanted, "parallel/ende/train/info.json")]
    with (project.folder / "Snakefile").open("a") as snakefile:
        snakefile.write(f'\nrule mine:\n    input: {wanted}\n    output: "model"\n')
        snakefile.write('    shell: "cat {input} $(cat {input[0]}) > {output}"\n')
        for name in RULES_OF_UNUSED_FEATURES:
            snakefile.write(f'\nrule {name}:\n    input: "model"\n')
    model = project.folder / "model"
    project.run("model")
    first, made = model.read_bytes(), model.stat().st_mtime_ns
    assert project.run("model").jobs == {} and model.stat().st_mtime_ns == made

    original = (project.folder / "train.jsonl").read_bytes()
    set_text(project, "mended")
    project.run("model")
    assert b"mended" in model.read_bytes()

    (project.folder / "train.jsonl").write_bytes(original)
    shutil.rmtree(project.folder / ".snakemake")
    assert "pack" not in project.run("model").jobs
    assert model.read_bytes() == first


def test_a_dry_run_writes_nothing_and_says_why(project):
    project.configure(vocab={"type": "word"})
    before = states(project.results)
    assert "Settings changed: vocab.type" in project.run("-n").output
    set_text(project, "mended")
    assert "Its lists or recordings have changed" in project.run("-n").output
    assert states(project.results) == before


def test_a_list_that_was_cut_short_or_edited_is_restored(project):
    before = snapshot(project.results)
    text, units = project.results / "train/text", project.results / "vocab/units.txt"
    times = {path: (path.stat().st_atime_ns, path.stat().st_mtime_ns) for path in (text, units)}
    os.truncate(text, 20)
    units.write_bytes(units.read_bytes().replace(b"e", b"E"))
    for path, was in times.items():
        os.utime(path, ns=was)
    project.run("results/train/text", "results/dev/token_ids")
    assert snapshot(project.results) == before


def test_an_edit_of_one_split_leaves_the_other_alone(project):
    before = states(project.results / "train")
    set_text(project, "owl", "dev")
    outcome = project.run()
    assert outcome.jobs["pack"] == 1 and not [it for it in outcome.records if "train" in it]
    assert states(project.results / "train") == before


def test_switching_shards_computes_no_ark_again(project):
    def arks():
        places = read_table(project.results / "train/feats.scp").values()
        return {os.stat(place.rpartition(":")[0]).st_ino for place in places}

    before = arks()
    for enabled in (False, True):
        project.configure(shards={"enabled": enabled})
        assert "pack" not in project.run().jobs
        assert arks() == before
        assert (project.results / "train/shards.list").exists() == enabled
    assert main(["verify", str(project.results)]) == 0


def test_a_list_that_the_settings_no_longer_make_is_refused(project):
    project.configure(features={"enabled": False})
    assert project.attempt("results/train/feats.scp").code != 0


RULES = """
import arkwright

configfile: "config.yaml"

include: arkwright.snakefile()

rule statistics:
    input: "results/train/cmvn.scp"
    output: "copy.ark"
    shell: "cp results/train/cmvn.ark {output}"

rule misspelt:
    input: os.environ.get("INPUT", [])

checkpoint pick:
    output: touch("picked")

rule late:
    input: lambda wildcards: checkpoints.pick.get() and "results/train/feats.scp"
"""


class WithRules(OwnProject):
    def __init__(self, folder):
        super().__init__(folder)
        (folder / "Snakefile").write_text(RULES)


def test_a_users_rule_follows_the_ark_behind_a_list_that_keeps_its_bytes(project):
    mine = WithRules(project.folder)
    mine.run("copy.ark")
    write_wav(project.folder / "train/train0-000.wav", noise(77))
    mine.run("cmvn")
    assert mine.run("copy.ark").jobs == {}
    ark = project.results / "train/cmvn.ark"
    assert (project.folder / "copy.ark").read_bytes() == ark.read_bytes()


def test_an_input_that_nothing_would_bring_up_to_date_is_refused(project, monkeypatch):
    mine = WithRules(project.folder)
    (project.folder / "alias").symlink_to("results")
    for given, message in (("results/train", "the folder"), ("alias/dev/text", "Spell it")):
        monkeypatch.setenv("INPUT", given)
        assert message in mine.fail("misspelt")
    project.configure(features={"enabled": False})
    outcome = mine.attempt("late")
    assert outcome.code != 0 and "left from earlier settings" in outcome.output


def test_clean_keeps_the_tars_of_lists_that_are_behind_the_manifest(project):
    set_text(project, "mended")
    project.run("results/train/manifest.parquet")
    assert main(["clean", str(project.results), "--delete"]) == 0
    assert all(map(os.path.exists, (project.results / "train/shards.list").read_text().split()))


def _edits(project, draw):
    folder = project.folder
    name = draw.choice(["train", "dev"])
    lines = read_jsonl(folder / f"{name}.jsonl")
    pairs = folder / "pairs.de"

    def damage():
        lists = sorted(path for path in (project.results / name).glob("*") if path.is_file())
        os.truncate(draw.choice(lists), 7)

    return [
        lambda: set_text(project, draw.choice(["owl", "a fox"]), name),
        lambda: write_wav(folder / draw.choice(lines)["wav"], noise(draw.randrange(99), 0.5)),
        lambda: write_jsonl(folder / f"{name}.jsonl", lines[: max(len(lines) - 1, 1)]),
        lambda: pairs.write_text(pairs.read_text().replace("Eule", "Kauz", 1)),
        lambda: project.configure(features={"num_mel_bins": draw.choice([23, 80])}),
        lambda: project.configure(features={"frame_shift": draw.choice([10, 20])}),
        lambda: project.configure(vocab={"type": draw.choice(["word", "char"])}),
        lambda: project.configure(text={"normalize": [draw.choice(["upper", "lower"])]}),
        lambda: project.configure(shards={"codec": draw.choice(["wav", "flac"])}),
        lambda: project.configure(chunks={"utterances": draw.choice([4, 20])}),
        lambda: shutil.rmtree(folder / ".snakemake", ignore_errors=True),
        damage,
    ]


@pytest.mark.parametrize("seed", os.environ.get("ARKWRIGHT_SEEDS", "0").split())
def test_random_files_after_random_edits_are_those_of_a_fresh_run(project, seed):
    draw = random.Random(int(seed))
    for _ in range(3):
        for _ in range(draw.randint(1, 3)):
            draw.choice(_edits(project, draw))()
        shutil.rmtree(project.folder / "fresh", ignore_errors=True)
        project.run("--config", "output=fresh")
        fresh = snapshot(project.folder / "fresh")
        names = draw.sample([it for it in fresh if not it.startswith("store/")], 3)
        targets = [f"results/{name}" for name in names]
        project.run(*targets)
        assert snapshot(project.results, names) == snapshot(project.folder / "fresh", names)
        assert project.run(*targets).jobs == {}
    project.run()
    assert snapshot(project.results) == fresh
    assert main(["verify", str(project.results)]) == 0
