import gzip
import json
import random
import re
import shutil

import numpy as np
import pytest
import yaml
from workflow_support import ROOT, Project, read_jsonl

from arkwright.config.parallel import ParallelOptions
from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import ParallelLoader
from arkwright.parallel.plan import cut
from arkwright.text.parallel.vocabulary import load_vocabulary

GOOD = [(f"A{n % 7} b c{n}", f"X{n % 5} y{n}") for n in range(12)]
ODD = [
    ("one\u2028line\x85with\rbreaks", 'a "quote'),
    ("no target", " "),
    ("w " * 9, "w " * 9),
    ("w", "w w w w"),
    (GOOD[0][0].lower(), GOOD[0][1] + " "),
    ("nan <e>", "null"),
]
WORDS = {
    "splits": {
        "train": {"src": "train-*.en", "trg": "train-*.de.gz"},
        "dev": {"tsv": "dev [1].tsv"},
    },
    "text": {"normalize": ["lower"]},
    "trg_text": {},
    "filter": {"max_tokens": 8, "max_ratio": 3, "drop_duplicates": True, "max_rejected": 0.3},
    "chunk_pairs": 8,
}


def write_pairs(folder, name, pairs):
    (folder / f"{name}.en").write_bytes("".join(f"{src}\r\n" for src, _ in pairs).encode())
    targets = "\n".join(trg for _, trg in pairs).encode("utf-8-sig")
    (folder / f"{name}.de.gz").write_bytes(gzip.compress(targets))


def read_back(folder, side):
    vocabulary = load_vocabulary(folder.parent, side)
    ids, offsets = (np.load(folder / f"{side}.{name}.npy") for name in ("ids", "offsets"))
    return [vocabulary.decode(part) for part in np.split(ids, offsets[1:-1])]


def statistics(folder):
    return json.loads((folder / "statistics.json").read_bytes())


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Words from odd files, joint pieces from the demo, and bytes with a given vocabulary."""
    demo = ROOT / "demo/parallel"
    pieces = {
        "splits": {
            "train": {"src": f"{demo}/train.en", "trg": f"{demo}/train.de"},
            "test": {"src": f"{demo}/test.en"},
        },
        "vocab": {"type": "unigram", "size": 80, "joint": True, "sample_characters": 1000},
    }
    raw = {
        "splits": {"eval": {"tsv": "raw.txt", "separator": ";", "columns": [3, 1]}},
        "byte_mode": True,
        "delimiter": "|",
        "vocab": {"joint": True, "src": {"file": "raw.vocab"}},
    }
    config = {"parallel": {"words": WORDS, "pieces": pieces, "raw": raw}}
    project = Project(tmp_path_factory.mktemp("parallel") / "a project", config)
    write_pairs(project.folder, "train-1", GOOD)
    write_pairs(project.folder, "train-2", ODD)
    dev = ["\t".join(GOOD[1]), f"{GOOD[2][0]}\tnew", "three\tfields\there", "b " * 20 + "\tX0"]
    (project.folder / "dev [1].tsv").write_text("\n".join(dev))
    (project.folder / "raw.txt").write_bytes(b"\xff|a b;ignored;\xc2\xa0|?\n")
    (project.folder / "raw.vocab").write_bytes(b"\xff\n<unk>\na b\n<e>\n<s>\n\xc2\xa0\n")
    return project, project.run("parallel")


def test_every_pair_is_accepted_or_rejected_with_its_line(built):
    folder = built[0].results / "parallel/words/train"
    sources = [src.lower() for src, _ in GOOD] + ["one line with breaks", "nan <unk>"]
    assert read_back(folder, "src") == sources
    assert read_back(folder, "trg") == [trg for _, trg in GOOD] + ['a "quote', "null"]
    assert np.load(folder / "index.npy").tolist() == [*range(13), 17]
    assert [tuple(reject.values()) for reject in read_jsonl(folder / "rejects.jsonl")] == [
        ("13", "empty_text", "the target is empty", "train-2.en:2"),
        ("14", "too_long", "9 src and 9 trg tokens", "train-2.en:3"),
        ("15", "bad_ratio", "1 src and 4 trg tokens", "train-2.en:4"),
        ("16", "duplicate", "same as train-1.en:1", "train-2.en:5"),
    ]


def test_statistics_and_overlap(built):
    project, outcome = built
    train, dev = (statistics(project.results / "parallel/words" / s) for s in ("train", "dev"))
    assert (train["read"], train["accepted"], train["overlap"]) == (18, 14, None)
    assert train["src"]["lengths"] == [[2, 1], [3, 12], [4, 1]]
    assert train["ratios"] == [[0.5, 2], [0.6, 12]]
    assert (train["src"]["tokens"], train["src"]["unknown"]) == (42, 1)
    assert (dev["accepted"], dev["rejects"], dev["trg"]["unknown"]) == (3, {"bad_entry": 1}, 1)
    examples = ["dev [1].tsv:1", "dev [1].tsv:2"]
    assert dev["overlap"] == {"src": 2, "trg": 1, "pairs": 1, "examples": examples}
    assert "words/dev shares text with training" in outcome.output


def test_joint_pieces_and_a_split_without_targets(built):
    folder = built[0].results / "parallel/pieces"
    assert (folder / "src.vocab").read_bytes() == (folder / "trg.vocab").read_bytes()
    assert read_back(folder / "train", "trg")[2] == "Die Mühle steht am Fluss."
    sentences = (ROOT / "demo/parallel/test.en").read_text().splitlines()
    assert read_back(folder / "test", "src") == sentences
    assert statistics(folder / "test")["trg"] is None
    assert set(next(iter(ParallelLoader(folder / "test")))) == {"src_word", "src_pos", "index"}


def test_bytes_with_a_given_vocabulary(built):
    (batch,) = ParallelLoader(built[0].results / "parallel/raw/eval")
    assert batch["src_word"].tolist() == [[5, 1, 3]]
    assert batch["trg_word"].tolist() == [[4, 0, 2]]


def test_loader_gives_the_same_from_the_split_and_from_its_text(built):
    folder, demo = built[0].results / "parallel/pieces", ROOT / "demo/parallel"
    config = {"batch": {"max_tokens": 200}}
    prepared = ParallelLoader(folder / "train", config)
    direct = ParallelLoader.from_text(
        src=demo / "train.en",
        trg=demo / "train.de",
        src_vocab=folder / "src.vocab",
        src_model=folder / "src.model",
        config=config,
    )
    assert len(prepared) > 1
    assert prepared.summary == direct.summary
    for ours, theirs in zip(prepared, direct, strict=True):
        np.testing.assert_equal(ours, theirs)


def test_only_what_changed_is_redone(built, tmp_path):
    project = Project(shutil.copytree(built[0].folder, tmp_path / "moved"))
    before, chunks = contents(project.results / "parallel"), built[1].jobs["parallel_clean"]
    assert chunks > 5  # the five splits, of which one has several
    assert not project.run("parallel").jobs

    (project.folder / "train-2.en").touch()
    (project.results / "parallel/pieces/src.model").unlink()
    assert set(project.run("parallel").jobs) == {
        "parallel_plan",
        "parallel_vocab",
        "parallel_split",
    }
    assert contents(project.results / "parallel") == before

    write_pairs(project.folder, "train-3", [("late", "new")])
    (project.folder / "raw.vocab").write_bytes(b"<unk>\n<e>\n<s>\n")
    jobs = project.run("parallel").jobs
    assert (jobs["parallel_plan"], jobs["parallel_clean"], jobs["parallel_fit"]) == (1, 1, 2)
    assert read_back(project.results / "parallel/words/train", "src")[-1] == "late"
    assert read_back(project.results / "parallel/words/dev", "trg")[1] == "new"
    assert read_back(project.results / "parallel/raw/eval", "src") == ["<unk> <unk>"]


def test_chunk_size_changes_no_result(built, tmp_path):
    project = Project(shutil.copytree(built[0].folder, tmp_path / "moved"))
    pieces = yaml.safe_load((project.folder / "config.yaml").read_bytes())["parallel"]["pieces"]
    project.configure(parallel={"pieces": pieces | {"chunk_pairs": 20}})
    assert project.run("parallel").jobs["parallel_clean"] > 1
    assert contents(project.results / "parallel") == contents(built[0].results / "parallel")


def test_a_split_that_outlived_its_vocabulary_is_refused(built, tmp_path):
    project = Project(shutil.copytree(built[0].folder, tmp_path / "moved"))
    folder = project.results / "parallel/words"
    in_use = ParallelLoader(folder / "train")
    changes = {"splits": {"train": WORDS["splits"]["train"]}, "text": {"normalize": ["upper"]}}
    project.configure(parallel={"words": WORDS | changes})
    project.run("parallel")
    assert "LINE" in ParallelLoader(folder / "train").vocabulary("src").tokens
    for stale in (lambda: ParallelLoader(folder / "dev"), lambda: in_use.vocabulary("src")):
        with pytest.raises(ArkwrightError, match="not those of the vocabularies beside it"):
            stale()
    assert len(ParallelLoader(shutil.copytree(folder / "dev", tmp_path / "alone"))) == 1


def test_training_pieces_asks_for_memory_by_the_sample(tmp_path):
    vocab = {"type": "bpe", "size": 8, "sample_characters": 30_000_000}
    project = Project(
        tmp_path, {"parallel": {"c": {"splits": {"train": {"src": "a"}}, "vocab": vocab}}}
    )
    (tmp_path / "a").write_text("one two\n")
    output = project.run("parallel", "-p").output
    assert re.search(r"rule parallel_fit:.*?mem_mb=(\d+)", output, re.DOTALL)[1] == "6000"


def test_unaligned_or_faulty_files_stop_the_run(tmp_path):
    project = Project(
        tmp_path, {"parallel": {"c": {"splits": {"train": {"src": "a", "trg": "b"}}}}}
    )
    (tmp_path / "a").write_bytes(b"one\ntwo\nthree\n")
    (tmp_path / "b").write_bytes(b"eins\nzw\xf6lf\n")
    assert "a has 3 lines but b has 2" in project.fail("parallel")
    (tmp_path / "a").write_bytes(b"one\ntwelve\n")
    message = project.fail("parallel")
    assert "faults in 1 of 2 entries" in message
    assert "(a:2): the target is not valid UTF-8" in message
    assert len(read_jsonl(project.results / "parallel/c/train/rejects.jsonl")) == 1


@pytest.mark.parametrize("seed", range(5))
def test_an_added_line_changes_few_chunks(seed):
    generator = random.Random(seed)
    rows = [(b"%d" % generator.getrandbits(40), b"x") for _ in range(10_000)]
    before = list(map(bytes, cut(rows, 100)))
    assert b"".join(before) == b"".join(b"%s\n%s\n" % row for row in rows)
    assert 80 <= len(before) <= 120
    rows.insert(generator.randrange(1000), (b"new", b"line"))
    assert 1 <= len(set(map(bytes, cut(rows, 100))) - set(before)) <= 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"splits": {"train": {"trg": "b"}}}, "give `src` and `trg`"),
        ({"splits": {"../x": {"tsv": "b"}}}, "cannot name a split"),
        ({"splits": {"dev": {"tsv": "b"}}}, "no training split has src text"),
        ({"splits": {"train": {"src": "a"}, "dev": {"tsv": "b"}}}, "no training split has trg"),
        ({"fit_on": ["trian"]}, "nearest is 'train'"),
        ({"vocab": {"type": "bpe"}}, "needs `vocab.size`"),
        ({"vocab": {"type": "bpe", "size": 9}, "byte_mode": True}, "vocabulary of words"),
        ({"byte_mode": True, "text": {"normalize": ["lower"]}}, "leaves bytes as they are"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(ConfigError, match=message):
        ParallelOptions.parse({"splits": {"train": {"tsv": "a"}}} | changes)
