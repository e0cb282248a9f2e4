"""Writing matrices to an archive and its scp."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np

from arkwright.cmvn_tools.specifiers import WriteSpecifier, parse_write
from arkwright.cmvn_tools.streams import Streams, is_file
from arkwright.errors import ArkwrightError
from arkwright.formats.ark import matrix_text, object_parts
from arkwright.formats.binary import BINARY_MARK
from arkwright.formats.compression import METHODS

Add = Callable[[str, np.ndarray], int | str]
"""Adds a key and its matrix to an archive, and returns their place in it."""


@contextmanager
def write_table(
    specifier: str, filetype: str, streams: Streams, compression: int | None = None
) -> Iterator[Callable[[str, np.ndarray], None]]:
    """Yield a function that adds a key and its matrix.

    `compression` is Kaldi's method for the file type mat, and a gzip level for hdf5.
    """
    target = parse_write(specifier)
    open_archive = _open_hdf5 if filetype == "hdf5" else _open_ark
    with (
        # Opened first so that it appears last, and never points into an archive that is missing.
        streams.write(target.scp) if target.scp else nullcontext() as scp,
        open_archive(target, streams, compression) as add,
    ):

        def put(key: str, matrix: np.ndarray) -> None:
            place = add(key, matrix)
            if scp is not None:
                scp.write(f"{key} {target.ark}:{place}\n".encode(errors="surrogateescape"))

        yield put


@contextmanager
def _open_ark(target: WriteSpecifier, streams: Streams, method: int | None) -> Iterator[Add]:
    if method is not None and (target.text or method not in METHODS):
        raise ArkwrightError("compression needs a binary ark and a method from 1 to 7")
    size = 0  # A pipe cannot tell its position.

    def add(key: str, matrix: np.ndarray) -> int:
        nonlocal size
        if len(key.encode().split()) != 1:
            raise ArkwrightError(f"the key {key!r} holds white space, which an ark's cannot")
        parts = (
            [matrix_text(matrix)] if target.text else [BINARY_MARK, *object_parts(matrix, method)]
        )
        offset = size + ark.write(f"{key} ".encode())
        size = offset + sum(map(ark.write, parts))
        if target.flush:
            ark.flush()
        return offset

    with streams.write(target.ark) as ark:
        yield add


@contextmanager
def _open_hdf5(target: WriteSpecifier, streams: Streams, level: int | None) -> Iterator[Add]:
    from arkwright.cmvn_tools import hdf5

    if target.text or not is_file(target.ark):
        raise ArkwrightError(f"{target.ark!r}: HDF5 is written to a file, and never as text")
    if target.scp and ":" in target.ark:
        raise ArkwrightError(f"{target.ark!r}: an scp cannot name an HDF5 file with a colon")
    if level is not None and not 0 <= level <= 9:
        raise ArkwrightError("the compression method for HDF5 is a gzip level from 0 to 9")
    with streams.write_path(target.ark) as path, hdf5.h5py.File(path, "w") as file:
        yield partial(hdf5.write_dataset, file, level)
