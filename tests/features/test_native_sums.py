import numpy as np
import pytest

from arkwright.features import cmvn
from arkwright.features.engines import make_engine
from arkwright.features.options import FeatureOptions


@pytest.mark.parametrize("dim", [1, 2, 7, 8, 13, 80, 81])
def test_the_kernels_sums_have_numpys_bits(dim):
    engine, draw = make_engine(FeatureOptions(), 16000), np.random.default_rng(dim)
    for frames in (0, 1, 5, 1023, 1024, 1025, 3000):
        scales = 10.0 ** draw.integers(-6, 6, (frames, dim))
        matrix = (draw.normal(size=(frames, dim)) * scales).astype(np.float32)
        assert engine.statistics(matrix).tobytes() == cmvn.statistics(matrix).tobytes()
