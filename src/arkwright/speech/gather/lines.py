"""Spelling a list's lines a batch at a time, as Arrow strings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arkwright.store.job import Job

TEXT = pa.large_string()
Lines = Iterator[pa.Array]
"""Batches of strings that end in a line break."""


def joined(*parts: pa.Array | str) -> pa.Array:
    """Each row's parts, one after another. Whole numbers are printed, and a null spreads."""
    texts = (pa.scalar(it, TEXT) if isinstance(it, str) else it.cast(TEXT) for it in parts)
    return pc.binary_join_element_wise(*texts, pa.scalar("", TEXT))


def spaced(values: pa.Array, ends: np.ndarray) -> pa.Array:
    """A string for each run of `values`, with spaces between them."""
    runs = pa.LargeListArray.from_arrays(np.append(0, ends), values.cast(TEXT))
    return pc.binary_join(runs, pa.scalar(" ", TEXT))


def table_lines(keys: pa.Array, values: pa.Array) -> pa.Array:
    """Kaldi's `KEY VALUE`, or the key alone where there is no value."""
    values = values.cast(TEXT).fill_null("")
    return joined(keys, pc.if_else(pc.equal(values, ""), "", " "), values, "\n")


def printed(column: pa.Array, spell: Callable[[Any], str] = str) -> pa.Array:
    """As Python prints each value, which Arrow does otherwise."""
    coded = column.dictionary_encode()
    return pa.array(map(spell, coded.dictionary.to_pylist()), TEXT).take(coded.indices)


def patched(column: pa.Array, is_odd: pa.Array | np.ndarray, odd: Sequence[str]) -> pa.Array:
    """With the rows that had to be made one by one."""
    return pc.replace_with_mask(column, is_odd, pa.array(odd, TEXT)) if odd else column


def bytes_of(strings: pa.Array) -> pa.Buffer:
    """Of all the strings, without a copy."""
    _, offsets, data = strings.cast(TEXT).buffers()
    bounds = np.frombuffer(offsets, np.int64)
    return data[bounds[strings.offset] : bounds[strings.offset + len(strings)]]


def write_list(job: Job[Any], path: Path, lines: Iterable[pa.Array]) -> None:
    with job.create(path) as output:
        for batch in lines:
            if batch.null_count:
                raise AssertionError(f"{batch.null_count} lines of {path} lack a value")
            output.write(bytes_of(batch))
