"""Batching, overlap and memory, on the CPU device."""

import threading
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from tolerance import assert_features_close

from arkwright import features
from arkwright.errors import ArkwrightError
from arkwright.features.engines import make_engine
from arkwright.features.options import FeatureOptions


@pytest.fixture
def engine():
    return make_engine(FeatureOptions(engine="torch"), 16000)


@pytest.fixture
def transforms(monkeypatch):
    """Records the frames in each FFT, and fails those above `limit` with `error`."""

    class Transforms(list):
        limit, error = float("inf"), torch.OutOfMemoryError("CUDA out of memory")

    seen, rfft = Transforms(), torch.fft.rfft

    def spy(frames, size):
        seen.append(len(frames))
        if len(frames) > seen.limit:
            raise seen.error
        return rfft(frames, size)

    monkeypatch.setattr(torch.fft, "rfft", spy)
    return seen


def assert_stream_is_right(engine, clips):
    results = list(engine.stream((str(index), clip) for index, clip in enumerate(clips)))
    assert [key for key, _ in results] == [str(index) for index in range(len(clips))]
    for clip, (_, matrix) in zip(clips, results, strict=True):
        assert_features_close(matrix, features.fbank(clip))


def test_batches_are_cut_by_samples(engine, transforms, voice):
    engine.batch_samples = 16000
    assert_stream_is_right(engine, [voice(1600, seed=seed) for seed in range(24)])
    assert len(transforms) == 3
    transforms.clear()
    assert_stream_is_right(engine, [voice(40000)])
    assert transforms == [100, 100, 48]


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory"),
        RuntimeError("cuFFT error: CUFFT_ALLOC_FAILED"),
        RuntimeError("cuFFT error: CUFFT_INTERNAL_ERROR"),
    ],
)
def test_the_batch_is_halved_until_it_fits_and_stays_so(engine, transforms, voice, caplog, error):
    transforms.limit, transforms.error = 60, error
    assert_stream_is_right(engine, [voice(32240)])
    assert transforms == [200, 100, 50, 50, 50, 50]
    assert "Out of memory" in caplog.text
    transforms.clear()
    assert_stream_is_right(engine, [voice(9000, seed=seed) for seed in range(5)])
    assert max(transforms) == 50


def test_no_memory_at_all_is_explained(engine, transforms, voice):
    transforms.limit = 0
    with pytest.raises(ArkwrightError, match="no memory for even one frame"):
        engine.compute(voice(4000))


@pytest.mark.parametrize("name", ["torch", "torchaudio"])
def test_a_device_that_is_full_from_the_start_is_explained(monkeypatch, voice, name):
    def full(*arguments, **options):
        raise RuntimeError("CUDA error: out of memory\nFor debugging consider ...")

    monkeypatch.setattr(torch.Tensor, "to", full)
    with pytest.raises(ArkwrightError, match=r"no memory for .*out of memory\)\. Free some"):
        make_engine(FeatureOptions(engine=name), 16000).compute(voice(4000))


def test_ordinary_memory_serves_when_none_can_be_pinned(monkeypatch, engine, voice, caplog):
    def empty(*shape, pin_memory=False, unpinned=torch.empty, **options):
        if pin_memory:
            raise RuntimeError("CUDA error: out of memory")
        return unpinned(*shape, **options)

    monkeypatch.setattr(torch, "empty", empty)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    engine._pinned = True
    assert_stream_is_right(engine, [voice(4000)])
    assert caplog.text.count("Out of pinned memory") == 1


def test_other_failures_are_not_retried(engine, transforms, voice):
    transforms.limit, transforms.error = 0, RuntimeError("illegal memory access")
    with pytest.raises(RuntimeError, match="illegal memory access"):
        engine.compute(voice(4000))
    assert len(transforms) == 1


def test_input_is_drawn_one_batch_ahead_while_the_caller_works(engine, voice):
    engine.batch_samples, drawn, second_drawn = 1000, [], threading.Event()

    def source():
        for index in range(100):
            drawn.append(index)
            if index == 1:
                second_drawn.set()
            yield str(index), voice(1000)

    stream = engine.stream(source())
    assert next(stream)[0] == "0"
    assert second_drawn.wait(60)
    stream.close()
    assert drawn == [0, 1]
    assert not [thread for thread in threading.enumerate() if "arkwright-features" in thread.name]


def test_a_failure_of_the_source_reaches_the_caller(engine, voice):
    def source():
        yield "good", voice(1000)
        raise OSError("the disk went away")

    with pytest.raises(OSError, match="the disk went away"):
        list(engine.stream(source()))


def test_the_source_may_reuse_its_buffer(engine, voice):
    def source():
        buffer = np.empty(2000, np.int16)
        for seed in range(3):
            buffer[:] = voice(2000, seed=seed)
            yield str(seed), buffer

    for seed, (_, matrix) in enumerate(engine.stream(source())):
        assert_features_close(matrix, features.fbank(voice(2000, seed=seed)))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("name", ["torch", "torchaudio"])
def test_a_real_gpu_agrees(voice, name):
    engine = make_engine(FeatureOptions(engine=name, device="cuda"), 16000)
    assert_stream_is_right(engine, [voice(20000 + seed, seed=seed) for seed in range(30)])
