"""What the speech loader needs of PyTorch's worker processes."""

from itertools import islice

import pytest
from loader.corpus import SEQUENTIAL, assert_same_batches

from arkwright.errors import ArkwrightError, ConfigError
from arkwright.loader import SpeechLoader
from arkwright.loader.torch import TorchLoader

pytestmark = pytest.mark.filterwarnings(
    "ignore:This DataLoader will create", "ignore:.*use of fork"
)


def test_cuda_features_are_refused_in_a_forked_worker(any_list):
    loader = SpeechLoader(any_list, config={"features": {"device": "cuda"}})
    with pytest.raises(ConfigError, match=r"cannot work in a forked worker.*num_workers=0"):
        next(iter(TorchLoader(loader, num_workers=1, multiprocessing_context="fork")))


def test_persistent_workers_follow_a_state_of_the_other_access(planned_list):
    saved = SpeechLoader(planned_list, config=SEQUENTIAL)
    whole = list(saved)
    assert len(list(islice(saved, 1))) == 1
    loader = TorchLoader(SpeechLoader(planned_list), num_workers=1, persistent_workers=True)
    assert next(iter(loader))["keys"] != whole[0]["keys"]
    loader.load_state_dict(saved.state_dict())
    assert_same_batches(loader, whole[1:])


def test_a_spawned_worker_inherits_the_open_row_index(demo_results):
    loader = SpeechLoader(demo_results / "dev/shards.list", demo_results / "vocab")
    expected = list(loader)
    loader.set_epoch(0)
    spawned = TorchLoader(loader, num_workers=1, multiprocessing_context="spawn")
    assert_same_batches(spawned, expected)


def test_a_stream_is_not_replayed_by_other_workers(foreign_list):
    def prepared(rank, workers):
        config = {"batch": {"size": 2}, "stream_steps": 6}
        batches = TorchLoader(
            SpeechLoader(foreign_list, None, config, rank, 2), num_workers=workers
        )
        batches._feed.accelerated = True
        return batches

    state = prepared(0, 2).state_dict() | {"consumed": 3}
    resumed = prepared(1, 2)
    resumed.load_state_dict(state)
    for saved in (state, resumed.state_dict()):
        with pytest.raises(ArkwrightError, match="saved with 2 workers, not 1"):
            prepared(1, 0).load_state_dict(saved)
