"""Random and sequential access, and states that cross from one to the other."""

from itertools import islice

import numpy as np
import pytest
from loader.corpus import SEQUENTIAL, assert_same_batches, keys_of, said, write_split

from arkwright.errors import ArkwrightError
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.sources import reading

RANDOM = {"order": {"access": "random"}}
SPEAKERS, EACH, STRETCH = 100, 30, 200


def small_batches(source, access="auto"):
    return SpeechLoader(source, config={"order": {"access": access}, "batch": {"size": 7}})


@pytest.fixture(scope="module")
def two_corpora(tmp_path_factory):
    """As in most corpora, a speaker's utterances are neighbours."""

    def corpus(name):
        numbers = range(SPEAKERS * EACH)
        spoken = [said(n, 160, prefix=name, speaker=f"{name}{n // EACH}") for n in numbers]
        return write_split(tmp_path_factory.mktemp(name), spoken, per_shard=300)

    return corpus("a"), corpus("b")


def stretches(sources, access):
    order = {"access": access, "shuffle_size": 300, "sort_size": 50}
    loader = SpeechLoader(sources, config={"features": None, "order": order})
    speakers = [speaker for batch in loader for speaker in batch["speaker"]]
    return [speakers[at : at + STRETCH] for at in range(0, len(speakers) - STRETCH, STRETCH)]


def test_local_shards_mix_speakers_as_a_true_shuffle_does(two_corpora):
    shuffled = np.random.default_rng(0).permutation(SPEAKERS * EACH) // EACH
    true = np.mean([len(set(part)) for part in shuffled.reshape(-1, STRETCH)])
    ours, forwards = (
        [len(set(part)) for part in stretches(two_corpora[0], access)]
        for access in ("auto", "sequential")
    )
    assert min(ours) > 0.9 * true > max(forwards)


def test_a_small_source_keeps_its_share_throughout(two_corpora):
    parts = stretches(dict(zip(two_corpora, (1, 0.25), strict=True)), "auto")
    shares = [np.mean([speaker[0] == "b" for speaker in part]) for part in parts]
    assert 0.12 < min(shares) < max(shares) < 0.28


def test_passes_over_an_utterance_are_spread_over_the_epoch(planned_list):
    config = {"order": {"sort": "none"}, "batch": {"size": 60}}
    batches = list(SpeechLoader({planned_list: 3}, config=config))
    assert [len(set(batch["keys"])) for batch in batches] == [60] * 3


def test_random_access_reads_only_the_batch_at_hand(planned_list, monkeypatch):
    read, from_file = [], reading._from_file
    monkeypatch.setattr(reading, "_from_file", lambda at, it: read.extend(it) or from_file(at, it))
    batch = next(iter(small_batches(planned_list)))
    assert sorted(sample.key for sample in read) == sorted(batch["keys"])


def test_local_files_are_read_at_random_unless_told(planned_list):
    usual = keys_of(SpeechLoader(planned_list))
    assert usual == keys_of(SpeechLoader(planned_list, config=RANDOM))
    assert usual != keys_of(SpeechLoader(planned_list, config=SEQUENTIAL))


@pytest.mark.parametrize("saved", ["random", "sequential"])
@pytest.mark.parametrize("access", ["auto", "random", "sequential"])
def test_a_state_ends_its_epoch_as_it_began(planned_list, saved, access):
    first, second = small_batches(planned_list, saved), small_batches(planned_list, access)
    whole = list(first)
    assert len(list(islice(first, 3))) == 3
    len(second)  # Its own plan must not outlive the state.
    second.load_state_dict(first.state_dict())
    assert second.state_dict() == first.state_dict()
    assert_same_batches(second, whole[3:])
    later = small_batches(planned_list, saved if access == "auto" else access)
    for loader in (second, later):
        loader.set_epoch(1)
    assert_same_batches(second, later)


def test_a_state_of_other_data_changes_nothing(planned_list):
    loader = small_batches(planned_list)
    before = loader.state_dict()
    with pytest.raises(ArkwrightError, match="saved with data_and_settings"):
        loader.load_state_dict(SpeechLoader(planned_list, config=SEQUENTIAL).state_dict())
    assert loader.state_dict() == before
