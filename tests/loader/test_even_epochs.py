"""What trainers need of a loader, without the trainers: tests/consumers has those."""

from itertools import islice

import numpy as np
import pytest
from loader.corpus import Characters, assert_same_batches, keys_of

from arkwright.loader import SpeechLoader
from arkwright.loader.batching import Batches
from arkwright.loader.ranks import Share, fit_steps
from arkwright.loader.torch import TorchLoader

CONFIG = {"batch": {"max_frames": 60}, "order": {"sort": "none"}}


def adapted(source, **options):
    return TorchLoader(SpeechLoader(source, Characters(), CONFIG), **options)


def lengths(loader, epochs=12):
    return [loader.set_epoch(epoch) or len(loader) for epoch in range(epochs)]


def test_fitting_keeps_or_counts_every_item_and_enlarges_no_batch():
    random = np.random.default_rng(0)
    for _ in range(300):
        sizes = random.integers(1, 7, random.integers(1, 9))
        items, stops, steps = (
            random.permutation(sizes.sum()),
            sizes.cumsum(),
            random.integers(1, 30),
        )
        before = Batches(items, stops - sizes, stops)
        after = fit_steps(Share(before), steps)
        served = np.concatenate(list(after.batches))
        assert len(after.batches) == steps
        assert len(set(served)) == len(served) - after.repeats == len(items) - after.left_out
        assert after.repeats == max(steps - len(items), 0)
        assert bool(after.left_out) == (steps < len(sizes))
        assert all(any(set(part) <= set(old) for old in before) for part in after.batches)


def test_even_epochs_have_every_row_and_resume_in_a_plain_loader(planned_list, caplog):
    plain, even = adapted(planned_list), adapted(planned_list, even_epochs=True)
    own = lengths(plain)
    (length,) = set(lengths(even))
    assert min(own) < max(own) <= length
    whole = list(even)
    assert (len(whole), sorted(keys_of(whole))) == (length, sorted(keys_of(plain)))
    assert not caplog.text
    even.set_epoch(11)
    list(islice(even, 5))
    plain.load_state_dict(even.state_dict())
    assert_same_batches(plain, whole[5:])


def test_a_state_of_an_epoch_with_its_own_length_keeps_that(planned_list):
    plain, even = adapted(planned_list), adapted(planned_list, even_epochs=True)
    length = len(even)
    plain.set_epoch(int(np.argmin(lengths(plain))))
    running = iter(plain)
    next(running)
    even.load_state_dict(plain.state_dict())
    assert len(even) < length
    assert_same_batches(even, running)
    even.set_epoch(20)
    assert len(even) == length


def test_rows_that_a_length_leaves_out_are_counted(planned_list, caplog):
    own, loader = lengths(adapted(planned_list)), adapted(planned_list)
    loader.set_epoch(int(np.argmin(own)))
    assert len(loader) == min(own)
    loader.sampler.set_epoch(int(np.argmax(own)))
    assert f"leaves out {60 - len(keys_of(loader))} of its rows" in caplog.text


@pytest.mark.parametrize("wrap", [TorchLoader, lambda loader: loader])
def test_a_finished_epoch_warns_once_if_it_is_iterated_again(any_list, wrap, caplog):
    loader = wrap(SpeechLoader(any_list, config={"features": None}))
    next(iter(loader))
    list(loader)
    loader.set_epoch(0)
    list(loader)
    assert not caplog.text
    list(loader)
    list(loader)
    assert caplog.text.count("A finished epoch is iterated again") == 1
