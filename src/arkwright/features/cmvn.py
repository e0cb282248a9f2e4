"""Mean and variance normalisation, with statistics in Kaldi's layout.

Statistics are 2 x (D+1): the sums and the frame count, then the sums of squares and 0.
Those of several utterances are their sum.
"""

import numpy as np

from arkwright.errors import ArkwrightError

VARIANCE_FLOOR = 1e-20
# Rows widened at a time, so that the float64 copy stays in the cache.
BLOCK_ROWS = 1024


def statistics(matrix: np.ndarray) -> np.ndarray:
    """The statistics of a frames x D matrix, summed in float64 from the first value."""
    stats = np.zeros((2, matrix.shape[1] + 1))
    for start in range(0, len(matrix), BLOCK_ROWS):
        block = np.ascontiguousarray(matrix[start : start + BLOCK_ROWS], np.float64)
        stats[0, :-1] += np.einsum("ij->j", block)
        stats[1, :-1] += np.einsum("ij,ij->j", block, block)
    stats[0, -1] = len(matrix)
    return stats


def apply(
    matrix: np.ndarray,
    stats: np.ndarray,
    norm_means: bool = True,
    norm_vars: bool = False,
    reverse: bool = False,
    std_floor: float = 0.0,
) -> np.ndarray:
    """A normalised copy of `matrix`: float64 if it is, otherwise float32."""
    dim, count = stats.shape[1] - 1, stats[0, -1]
    if matrix.shape[-1] != dim:
        raise ArkwrightError(
            f"the features have {matrix.shape[-1]} dimensions, but the statistics have {dim}"
        )
    if not count > 0:
        raise ArkwrightError("the statistics count no frames")
    mean, squares = stats[:, :-1].astype(np.float64) / count
    result: np.ndarray = matrix.astype(np.float64 if matrix.dtype == np.float64 else np.float32)
    if norm_means and not reverse:
        result -= mean.astype(result.dtype)
    if norm_vars:
        deviation = np.sqrt(np.maximum(squares - mean**2, max(VARIANCE_FLOOR, std_floor**2)))
        result *= (deviation if reverse else 1 / deviation).astype(result.dtype)
    if norm_means and reverse:
        result += mean.astype(result.dtype)
    return result
