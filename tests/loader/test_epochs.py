"""Lengths, ranks, order, weights and resuming."""

import json
import random as global_random
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from loader.corpus import (
    IN_ORDER,
    SEQUENTIAL,
    Characters,
    assert_labels_fit_audio,
    assert_same_batches,
    keys_of,
    utterances,
    write_split,
)

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import SpeechLoader
from arkwright.loader.speech.epoch.measures import ENTRIES
from arkwright.loader.speech.epoch.ordering import arrange, shuffle_in_runs
from arkwright.loader.speech.options import BatchOptions, OrderOptions
from arkwright.loader.speech.sources import reading

KEYS = [each.key for each in utterances(60)]
AUGMENTED = {
    "speed": {},
    "dither": 1,
    "feature_dither": 0.5,
    "masks": {"time_masks": 1, "max_frames": 1},
    "order": {"sort_size": 16, "shuffle_size": 24},
    "batch": {"size": 4},
}


def drawn_config(random, streams=False):
    batch = [{"size": 7}, {"max_frames": 20}, {"max_frames": 90, "max_sequence": 24}]
    order = {
        "shuffle": bool(random.integers(4)),
        "shuffle_size": int(random.integers(1, 80)),
        "sort": random.choice(["buffer", "none", "all"][: 3 - streams]).item(),
        "sort_size": int(random.integers(1, 80)),
        "access": random.choice(["auto", "sequential"]).item(),
    }
    return {
        "speed": random.choice([None, {}]),
        "filter": {"min_frames": int(random.integers(10)), "max_frames": 22},
        "order": order,
        "batch": random.choice(batch),
    }


@pytest.mark.parametrize("seed", range(20))
def test_planned_epochs_keep_their_promises(planned_list, seed):
    random = np.random.default_rng(seed)
    config, ranks = drawn_config(random) | {"pad": {"pcm": True}}, int(random.integers(1, 8))
    loaders = [
        SpeechLoader(planned_list, Characters(), config, rank, ranks, seed) for rank in range(ranks)
    ]
    batches = []
    for loader in loaders:
        loader.set_epoch(seed)
        batches += list(loader)
        assert len(batches) == (loader.rank + 1) * len(loaders[0])
    served = Counter(keys_of(batches))
    assert served.total() - len(served) == loaders[0].repeats
    assert len(served) + loaders[0].dropped.total() == 60
    for batch in batches:
        count, longest, _ = batch["feats"].shape
        assert count == 1 or count * longest <= config["batch"].get("max_frames", 7 * longest)
        # The limits hold for the lengths after the change of speed.
        assert config["filter"]["min_frames"] * 160 <= batch["pcm_length"].min()
        assert batch["pcm_length"].max() <= 22 * 160


@pytest.mark.parametrize("seed", range(12))
def test_streams_serve_what_plans_serve(planned_list, foreign_list, seed):
    random = np.random.default_rng(seed)
    config, ranks = drawn_config(random, streams=True), int(random.integers(1, 6))
    planned = SpeechLoader(planned_list, config=config, seed=seed)
    streams = [SpeechLoader(foreign_list, None, config, rank, ranks, seed) for rank in range(ranks)]

    def lengths(*loaders):
        batches = [batch for loader in loaders for batch in loader]
        return sorted(pair for b in batches for pair in zip(b["keys"], b["feats_lengths"]))  # noqa: B905

    assert lengths(*streams) == lengths(planned)
    assert sum((stream.dropped for stream in streams), Counter()) == planned.dropped


@pytest.mark.parametrize("seed", range(8))
def test_resuming_continues_without_decoding_the_past(any_list, decoded, seed):
    random = np.random.default_rng(seed)
    config = AUGMENTED | drawn_config(random, streams=True)
    first, second = (SpeechLoader(any_list, Characters(), config, 1, 2, seed) for _ in range(2))
    first.set_epoch(3)
    whole = list(first)
    stop = [0, len(whole), int(random.integers(len(whole)))][min(seed, 2)]
    assert_same_batches(islice(first, stop), whole[:stop])
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    second.set_epoch(3)
    decoded.clear()
    assert_same_batches(second, whole[stop:])
    assert sorted(decoded) == sorted(keys_of(whole[stop:]))
    assert_same_batches(second, whole)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"seed": 1}, "seed"),
        ({"rank": 0, "world_size": 2}, "world_size"),
        ({"config": {"batch": {"size": 3}}}, "data_and_settings"),
    ],
)
def test_a_state_is_refused_by_another_kind_of_loader(any_list, change, name):
    with pytest.raises(ArkwrightError, match=f"saved with {name}"):
        SpeechLoader(any_list, **change).load_state_dict(SpeechLoader(any_list).state_dict())


@pytest.mark.parametrize("ranks", [{"rank": 2, "world_size": 2}, {"world_size": 2}, {"rank": 1}])
def test_impossible_ranks(planned_list, ranks):
    with pytest.raises(ConfigError, match="rank must be"):
        SpeechLoader(planned_list, **ranks)


def test_augmentation_depends_on_seed_epoch_and_key_alone(planned_list, foreign_list):
    def features(source, seed=0, epoch=0, **changes):
        loader = SpeechLoader(source, config=AUGMENTED | changes, seed=seed)
        loader.set_epoch(epoch)
        return {
            key: feats[:length].tobytes()
            for batch in loader
            for key, feats, length in zip(
                batch["keys"], batch["feats"], batch["feats_lengths"], strict=True
            )
        }

    before = global_random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    usual = features(planned_list)
    assert features(foreign_list, batch={"size": 9}, order=IN_ORDER) == usual
    for other in (features(planned_list, seed=1), features(planned_list, epoch=1)):
        assert not set(other.values()) & set(usual.values())
        assert list(other) != list(usual)
    assert before == (
        *(global_random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
    )


def test_order_can_be_kept(any_list):
    config = {"order": IN_ORDER, "batch": {"size": 7}, "pad": {"pcm": True}}
    batches = list(SpeechLoader(any_list, Characters(), config))
    assert [sorted(b["keys"]) for b in batches] == [KEYS[i : i + 7] for i in range(0, 60, 7)]
    assert_labels_fit_audio(batches)


def test_fixed_counts_carry_over_from_one_buffer_to_the_next(any_list):
    loader = SpeechLoader(any_list, config={"order": {"sort_size": 10}, "batch": {"size": 7}})
    assert sorted(len(batch["keys"]) for batch in loader) == [4] + [7] * 8


def test_sorting_everything_shuffles_only_the_batches(planned_list):
    config = {"order": {"sort": "all", "sort_size": 8}, "batch": {"size": 5}}
    lengths = [b["feats_lengths"][::-1].tolist() for b in SpeechLoader(planned_list, None, config)]
    assert lengths != sorted(lengths)
    assert (np.diff(np.concatenate(sorted(lengths))) >= 0).all()


@pytest.mark.parametrize("batch", [{}, {"max_frames": 12000}])
def test_sequential_order_pads_little_mixes_shards_and_reads_in_runs(batch):
    random = np.random.default_rng(0)
    entries = np.zeros(60_000, ENTRIES)
    entries["frames"] = random.integers(100, 2000, len(entries))
    shards = np.arange(len(entries)) // 1000
    items = shuffle_in_runs(shards, OrderOptions(), random)
    batches, windows = arrange(entries, items, OrderOptions(), BatchOptions(**batch), random)
    padded = sum(entries["frames"][items].max() * len(items) for items in batches)
    assert 1 - entries["frames"].sum() / padded < 0.05
    assert np.mean([len(set(shards[items])) for items in batches]) > 4
    assert max(len(set(shards[windows == window])) for window in set(windows)) <= 12
    assert np.mean(windows[1:] == windows[:-1]) > 0.9


def test_members_are_read_forwards_within_a_bounded_buffer(planned_list, monkeypatch):
    reads, from_file = [], reading._from_file

    def spy(shard, samples):
        reads.append(samples)
        return from_file(shard, samples)

    monkeypatch.setattr(reading, "_from_file", spy)
    whole = list(SpeechLoader(planned_list, config=SEQUENTIAL | {"batch": {"size": 4}}))
    assert len(reads) == 3
    assert all(a.offset + a.size == b.offset for read in reads for a, b in pairwise(read))
    reads.clear()
    config = SEQUENTIAL | {"batch": {"size": 4}, "read": {"buffer_megabytes": 0.06}}
    batches = iter(SpeechLoader(planned_list, config=config))
    first = next(batches)
    assert sum(sample.size for read in reads for sample in read) <= 60_000
    assert_same_batches([first, *batches], whole)


def test_a_stream_holds_a_bounded_buffer(foreign_list, monkeypatch):
    measured, length_in_header = [], reading._length_in_header
    monkeypatch.setattr(
        reading, "_length_in_header", lambda s: measured.append(s) or length_in_header(s)
    )
    config = {"batch": {"size": 2}, "read": {"buffer_megabytes": 0.03}}
    batches = iter(SpeechLoader(foreign_list, config=config))
    first = next(batches)
    assert len(measured) < 20
    assert sorted(keys_of([first, *batches])) == KEYS


@pytest.mark.parametrize("manifests", [(True, True), (True, False), (False, False)])
def test_corpora_and_tasks_mix_by_weight(tmp_path, manifests):
    spoken = utterances(20, prefix="a"), utterances(20, prefix="b", task="<AGE>")
    first, second = (
        write_split(tmp_path / name, each, 5, manifest)
        for name, each, manifest in zip("ab", spoken, manifests, strict=True)
    )
    config = {"task_weights": {"<AGE>": 0.5}, "dither": 1, "batch": {"size": 1}}
    loader = SpeechLoader({first: 2, second: 0.5}, config=config)
    epochs = []
    for epoch in range(4):
        loader.set_epoch(epoch)
        batches = list(loader)
        assert len({batch["feats"].tobytes() for batch in batches}) == len(batches)
        epochs.append(Counter(keys_of(batches)))
        assert 40 < len(batches) < 55
    expected = {each.key: 8 for each in spoken[0]} | {each.key: 1 for each in spoken[1]}
    assert sum(epochs, Counter()) == expected


def test_streams_have_no_length_unless_steps_are_fixed(foreign_list, caplog):
    loader = SpeechLoader(foreign_list, rank=0, world_size=2)
    with pytest.raises(TypeError, match="stream_steps"):
        len(loader)
    assert len(list(loader)) == 3
    assert "unequal steps" in caplog.text
    config, served, repeats = {"stream_steps": 6, "batch": {"size": 4}}, Counter(), 0
    for rank in range(4):
        loader = SpeechLoader(foreign_list, config=config, rank=rank, world_size=4)
        batches = list(loader)
        assert len(batches) == len(loader) == 6
        served.update(keys_of(batches))
        repeats += loader.repeats
    assert (sorted(served), served.total() - 60) == (KEYS, repeats)


def test_settings_that_cannot_apply_are_refused(planned_list, foreign_list):
    for source, config, message in (
        (foreign_list, {"order": {"sort": "all"}}, "cannot be `all`"),
        (foreign_list, {"order": {"access": "random"}}, "cannot be `random`"),
        (planned_list, {"stream_steps": 3}, "without a manifest"),
        (planned_list, {"batch": {"max_frame": 3}}, "nearest valid one is 'max_frames'"),
        (planned_list, {"features": None, "masks": {}}, "masks cannot apply"),
        (planned_list, {"filter": {"min_tokens": 300}}, "above max_tokens"),
        (planned_list, {"cmvn": {"mode": "speaker"}}, "needs a path"),
        ({planned_list: -1}, {}, "weight"),
    ):
        with pytest.raises(ConfigError, match=message):
            SpeechLoader(source, config=config)


def test_ranks_may_be_numpy_s_integers_but_not_text(planned_list):
    loader = SpeechLoader(planned_list, rank=np.int64(1), world_size=np.int64(2))
    assert type(loader.state_dict()["world_size"]) is int
    with pytest.raises(ConfigError, match="must be integers"):
        SpeechLoader(planned_list, rank="1", world_size="2")


def test_task_weights_that_cannot_be_meant(planned_list, caplog):
    SpeechLoader(planned_list, config={"task_weights": {"<TRANSCRIBE>": 2, "<TYPO>": 2}})
    assert "names ['<TYPO>']" in caplog.text
    with pytest.raises(ConfigError, match="a weight of 0"):
        SpeechLoader(planned_list, config={"task_weights": {"<TRANSCRIBE>": 0}})
