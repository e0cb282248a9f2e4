"""Lightning, Accelerate and the Hugging Face Trainer on two ranks."""

from collections import Counter

import pytest
from consumers.two_ranks import on_two_ranks
from loader.corpus import Characters, utterances, write_split

from arkwright.loader import SpeechLoader

pytestmark = pytest.mark.consumers

SPOKEN = utterances(48)
KEYS = {each.key for each in SPOKEN}
CONFIG = {"speed": {}, "batch": {"max_frames": 70}, "order": {"sort": "none"}}
PROGRAMS = ["with_lightning", "with_accelerate", "with_trainer"]


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """A corpus whose second epoch is longer than its first."""
    for seed in range(100):
        source = write_split(tmp_path_factory.mktemp("planned"), utterances(len(KEYS), seed), 12)
        loader = SpeechLoader(source, Characters(), CONFIG, 0, 2)
        first = len(loader)
        loader.set_epoch(1)
        if len(loader) > first:
            return source
    raise AssertionError("there is none")


def keys_in(steps):
    return [key for step in steps for key in step]


def epochs_of(run):
    length, rest = divmod(len(run["steps"]), 3)
    assert length > 2 and not rest
    return [run["steps"][first : first + length] for first in range(0, 3 * length, length)]


def assert_new_orders_and_exact_resuming(ranks):
    for whole, resumed in ranks:
        assert len({str(epoch) for epoch in epochs_of(whole)}) == 3
        assert whole["warnings"] == []
        for done, run in resumed:
            assert run["steps"] == whole["steps"][done:], done
            assert run["weights"] == whole["weights"]
            assert run["warnings"] == []
    assert ranks[0][0]["weights"] == ranks[1][0]["weights"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_epoch_has_every_row_and_resumes_exactly(planned, tmp_path, program):
    ranks = on_two_ranks(program, tmp_path, planned, CONFIG, 1)
    assert_new_orders_and_exact_resuming(ranks)
    (first, _), (second, _) = ranks
    plain = SpeechLoader(planned, Characters(), CONFIG, 0, 2)
    for epoch, (ours, theirs) in enumerate(zip(epochs_of(first), epochs_of(second), strict=True)):
        plain.set_epoch(epoch)
        counts = Counter(keys_in(ours + theirs))
        assert counts.keys() == KEYS
        assert counts.total() == len(KEYS) + plain.repeats
        assert sorted(keys_in(ours)) == sorted(keys_in(batch["keys"] for batch in plain))
    if program == "with_lightning":
        assert set(keys_in(first["predicted"] + second["predicted"])) == KEYS
        assert set(keys_in(first["evaluated"] + second["evaluated"])) == KEYS
    if program == "with_trainer":
        assert sorted(keys_in(second["evaluated"])) == sorted(KEYS)
        assert first["rows"] == len(KEYS)


@pytest.mark.parametrize("program", PROGRAMS)
def test_shards_without_a_manifest_resume_on_every_rank(tmp_path, program):
    source = write_split(tmp_path / "shards", SPOKEN, 12, manifest=False)
    ranks = on_two_ranks(program, tmp_path, source, {"batch": {"size": 4}, "stream_steps": 6}, 0)
    assert_new_orders_and_exact_resuming(ranks)
    for ours, theirs in zip(*(epochs_of(whole) for whole, _ in ranks), strict=True):
        assert sorted(keys_in(ours + theirs)) == sorted(KEYS)


@pytest.mark.parametrize(
    ("heading", "checkpoints", "left"),
    [
        ("Lightning", "lightning_logs/*/checkpoints/*", 0),
        ("Accelerate", "epoch-0", 12),
        ("The Hugging Face Trainer", "run/checkpoint-4", 14),
    ],
)
def test_the_manuals_examples(planned, tmp_path, heading, checkpoints, left):
    config = {"batch": {"size": 4}}
    for whole, resumed in on_two_ranks(
        "with_the_manual", tmp_path, planned, config, heading, checkpoints
    ):
        assert (whole["world_size"], len(whole["steps"]), len(resumed["steps"])) == (2, 18, left)
        assert resumed["weights"] == whole["weights"]
        assert whole["warnings"] == resumed["warnings"] == []


def test_accumulating_scheduling_and_gathering_under_accelerate(planned, tmp_path):
    for length, updates, rate, gathered in on_two_ranks("with_extras", tmp_path, planned, CONFIG):
        assert updates == [step % 4 == 0 or step == length for step in range(1, length + 1)]
        assert rate == pytest.approx(0.5)
        assert gathered.keys() == KEYS


def test_mistakes_that_only_ranks_show_are_warned_of(planned, tmp_path):
    for no_rank, early_length in on_two_ranks("with_mistakes", tmp_path, planned, CONFIG):
        assert "all processes get the same batches" in no_rank
        assert "before accelerator.prepare" in early_length
