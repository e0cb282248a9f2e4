"""Features in a process that trains at a lower precision."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from arkwright.features.engines import make_engine
from arkwright.features.options import FeatureOptions


class TF32(TorchDispatchMode):
    """Keeps 10 bits of each float32 factor's fraction, as a GPU does."""

    products = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function is torch.ops.aten.mm.default:
            self.products += 1
            if args[0].dtype == torch.float32:
                args = [(it.view(torch.int32) & -(1 << 13)).view(torch.float32) for it in args]
        return function(*args, **(kwargs or {}))


@pytest.fixture(params=["fbank", "mfcc", "whisper"])
def kind(request):
    return request.param


@pytest.fixture(params=["torch", "torchaudio"])
def engine(request, kind):
    return make_engine(FeatureOptions(type=kind, engine=request.param), 16000)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_changes_no_byte_and_stays_on(engine, voice, dtype):
    expected = engine.compute(voice(4000))
    with torch.autocast("cpu", dtype):
        for _, matrix in engine.stream([("a", voice(4000))]):
            assert torch.is_autocast_enabled("cpu")
            np.testing.assert_array_equal(matrix, expected)


@pytest.fixture
def switches():
    before = torch.backends.cuda.matmul.fp32_precision
    yield torch.backends.cuda.matmul
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.fp32_precision = before


@pytest.mark.parametrize(("switch", "on"), [("allow_tf32", True), ("fp32_precision", "tf32")])
def test_tf32_changes_only_the_rounding_and_stays_on(switches, engine, voice, switch, on):
    expected = engine.compute(voice(4000))
    setattr(switches, switch, on)
    with TF32() as gpu:
        matrix = engine.compute(voice(4000))
    assert gpu.products
    assert getattr(switches, switch) == on
    assert np.abs(matrix - expected).max() < (5e-4 if engine.options.type == "mfcc" else 1e-5)
