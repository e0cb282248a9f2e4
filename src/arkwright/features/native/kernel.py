"""From samples to features, eight frames at a time, stored as [sample][frame].

Each step is a plain loop whose every operation serves all eight frames. The work areas of a
512-point transform fit in the first-level cache.
"""

from typing import Any

from numba import cfunc, from_dtype, types

from arkwright.features.native import fft
from arkwright.features.native.lanes import (
    accumulate,
    broadcast,
    complex64_at,
    complexes_at,
    float32_at,
    float64_at,
    floored_log,
    int16_at,
    int64_at,
    load,
    multiply_add,
    reals_at,
    routine,
    square_root,
    transpose,
)
from arkwright.features.native.plan import LANES, NO_COLUMN, PLAN
from arkwright.features.recipe import FULL_SCALE


@routine
def _stage(plan: Any, signal: int, count: int, is_float: int, start: int, stage: int) -> None:
    """Copy what eight frames cover, as floats at 16-bit scale, mirroring at the signal's ends."""
    integers, floats = int16_at(signal), float32_at(signal)
    vectors, singles = reals_at(stage), float32_at(stage)
    size = ((LANES - 1) * plan.shift + plan.length + LANES - 1) // LANES
    head = min(size, max(0, (LANES - 1 - start) // LANES))
    tail = max(head, min(size, (count - start) // LANES))
    if is_float:
        for i in range(head, tail):
            vectors[i] = load(floats, start + LANES * i) * FULL_SCALE
    else:
        for i in range(head, tail):
            vectors[i] = load(integers, start + LANES * i)
    repeat = plan.mirror_repeats_edge
    for outside in range(LANES * (head + size - tail)):
        i = outside if outside < LANES * head else outside + LANES * (tail - head)
        at = start + i
        while at < 0 or at >= count:
            at = -at - repeat if at < 0 else 2 * count - 2 + repeat - at
        singles[i] = floats[at] * FULL_SCALE if is_float else integers[at]


@routine
def _mean(x: Any, length: int) -> Any:
    total = broadcast(0.0)
    for group in range(length // 4):
        i = 4 * group
        total = total + ((x[i] + x[i + 1]) + (x[i + 2] + x[i + 3]))
    for i in range(length - length % 4, length):
        total = total + x[i]
    return total / length


@routine
def _energy(x: Any, length: int, mean: Any) -> Any:
    total = broadcast(0.0)
    for i in range(length):
        value = x[i] - mean
        total = multiply_add(value, value, total)
    return total


@routine
def _shape(plan: Any, x: Any) -> Any:
    """Remove DC, pre-emphasise, window and pad in place. Returns the energy if it is wanted."""
    length, window, factor = plan.length, float32_at(plan.window), -plan.preemphasis
    zero = energy = broadcast(0.0)
    mean = _mean(x, length) if plan.remove_dc else zero
    if plan.energy_column != NO_COLUMN and plan.raw_energy:
        energy = _energy(x, length, mean)
    previous = x[0] - mean
    for i in range(length):
        value = x[i] - mean
        x[i] = multiply_add(previous, factor, value) * window[i]
        previous = value
    for i in range(length, plan.fft_size):
        x[i] = zero
    if plan.energy_column != NO_COLUMN and not plan.raw_energy:
        energy = _energy(x, length, zero)
    return energy


@routine
def _filter(plan: Any, spectrum: Any, sums: Any) -> None:
    """Sum each filter's non-zero points."""
    spans, weights, used = int64_at(plan.spans), float32_at(plan.weights), 0
    if not plan.use_power:
        for k in range(plan.fft_size // 2 + 1):
            spectrum[k] = square_root(spectrum[k])
    for i in range(plan.bins):
        total = broadcast(0.0)
        for k in range(spans[2 * i], spans[2 * i + 1]):
            total = multiply_add(spectrum[k], weights[used], total)
            used += 1
        sums[i] = total
    if plan.use_log:
        floor = plan.log_floor
        for i in range(plan.bins):
            sums[i] = floored_log(sums[i], floor)


@routine
def _arrange(plan: Any, sums: Any, energy: Any, columns: Any) -> None:
    """Fill the output columns: filter sums or their cepstra, around the energy."""
    bins, cepstra, row = plan.bins, float32_at(plan.cepstra), 0
    for column in range(plan.dim):
        if column == plan.energy_column:
            columns[column] = floored_log(energy, plan.energy_floor)
            continue
        if plan.use_cepstra:
            total = broadcast(0.0)
            for i in range(bins):
                total = multiply_add(sums[i], cepstra[row * bins + i], total)
            columns[column] = total
        else:
            columns[column] = sums[row]
        row += 1


@routine
def _emit(columns: Any, dim: int, output: Any, first: int, rows: int) -> None:
    if rows == LANES and dim >= LANES:
        for group in range((dim + LANES - 1) // LANES):
            column = min(LANES * group, dim - LANES)
            transpose(columns, LANES * column, LANES, output, first * dim + column, dim)
    else:
        for row in range(rows):
            for column in range(dim):
                output[(first + row) * dim + column] = columns[LANES * column + row]


@cfunc(types.void(from_dtype(PLAN), *[types.int64] * 6), error_model="numpy", _nrt=False)
def features(
    plan: Any, signal: int, count: int, is_float: int, output: int, frames: int, scratch: int
) -> None:
    x, spare = scratch + plan.frames_at, scratch + plan.spare_at
    columns = scratch + plan.columns_at
    shift, size, roots = plan.shift, plan.fft_size // 2, complex64_at(plan.roots)
    for block in range((frames + LANES - 1) // LANES):
        first = LANES * block
        _stage(plan, signal, count, is_float, plan.first_sample + first * shift, spare)
        for group in range((plan.length + LANES - 1) // LANES):
            i = LANES * group
            transpose(float32_at(spare), i, shift, float32_at(x), LANES * i, LANES)
        energy = _shape(plan, reals_at(x))
        fft.transform(complexes_at(x), size, int64_at(plan.radices), roots, complexes_at(spare))
        fft.untangle(complexes_at(x), size, int64_at(plan.order), roots, reals_at(spare))
        _filter(plan, reals_at(spare), reals_at(x))
        _arrange(plan, reals_at(x), energy, reals_at(columns))
        _emit(float32_at(columns), plan.dim, float32_at(output), first, min(LANES, frames - first))


@cfunc(types.void(*[types.int64] * 5), error_model="numpy", _nrt=False)
def statistics(matrix: int, frames: int, dim: int, block_rows: int, output: int) -> None:
    """As `cmvn.statistics`, to the bit. The zeroed output has two more rows, for a block's sums."""
    values, totals, width = float32_at(matrix), float64_at(output), dim + 1
    sums, squares = float64_at(output + 16 * width), float64_at(output + 24 * width)
    for block in range((frames + block_rows - 1) // block_rows):
        for row in range(block * block_rows, min(frames, (block + 1) * block_rows)):
            for group in range(dim // LANES):
                accumulate(values, row * dim + LANES * group, sums, squares, LANES * group)
            for column in range(dim - dim % LANES, dim):
                value = types.float64(values[row * dim + column])
                sums[column] += value
                squares[column] += value * value
        for i in range(2 * width):
            totals[i] += sums[i]
            sums[i] = 0
