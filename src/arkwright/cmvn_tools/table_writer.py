"""Writing matrices to an archive and its scp."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import numpy as np

from arkwright.cmvn_tools.specifiers import WriteSpecifier, parse_write
from arkwright.cmvn_tools.streams import Streams, is_file
from arkwright.errors import ArkwrightError
from arkwright.formats.ark import matrix_text, object_parts
from arkwright.formats.binary import BINARY_MARK, Buffer
from arkwright.formats.compression import METHODS

Put = Callable[[str, np.ndarray], None]


class ArchiveWriter:
    """Adds records to an archive, which may be a pipe, and their places to an scp."""

    def __init__(self, ark: IO[bytes], ark_name: str, scp: IO[bytes] | None) -> None:
        self._ark, self._ark_name, self._scp = ark, ark_name, scp
        self._size = 0

    def add(self, key: str, parts: Iterable[Buffer]) -> None:
        self._size += self._ark.write(f"{key} ".encode())
        _list(self._scp, key, self._ark_name, self._size)
        self._size += sum(map(self._ark.write, parts))


@contextmanager
def write_table(
    specifier: str, filetype: str, streams: Streams, compression: int | None = None
) -> Iterator[Put]:
    """Yield a function that adds a key and its matrix.

    `compression` is Kaldi's method for the file type mat, and a gzip level for hdf5.
    """
    target = parse_write(specifier)
    open_archive = _open_hdf5 if filetype == "hdf5" else _open_ark
    with ExitStack() as stack:
        # Opened first so that it appears last, and never points into an archive that is missing.
        scp = stack.enter_context(streams.write(target.scp)) if target.scp else None
        yield stack.enter_context(open_archive(target, streams, scp, compression))


@contextmanager
def _open_ark(
    target: WriteSpecifier, streams: Streams, scp: IO[bytes] | None, method: int | None
) -> Iterator[Put]:
    if method is not None and (target.text or method not in METHODS):
        raise ArkwrightError("compression needs a binary ark and a method from 1 to 7")
    with streams.write(target.ark) as ark:
        writer = ArchiveWriter(ark, target.ark, scp)

        def put(key: str, matrix: np.ndarray) -> None:
            if len(key.encode().split()) != 1:
                raise ArkwrightError(f"the key {key!r} holds white space, which an ark's cannot")
            if target.text:
                writer.add(key, [matrix_text(matrix)])
            else:
                writer.add(key, [BINARY_MARK, *object_parts(matrix, method)])
            if target.flush:
                ark.flush()

        yield put


@contextmanager
def _open_hdf5(
    target: WriteSpecifier, streams: Streams, scp: IO[bytes] | None, level: int | None
) -> Iterator[Put]:
    from arkwright.cmvn_tools import hdf5

    if target.text or not is_file(target.ark):
        raise ArkwrightError(f"{target.ark!r}: HDF5 is written to a file, and never as text")
    if scp is not None and ":" in target.ark:
        raise ArkwrightError(f"{target.ark!r}: an scp cannot name an HDF5 file with a colon")
    if level is not None and not 0 <= level <= 9:
        raise ArkwrightError("the compression method for HDF5 is a gzip level from 0 to 9")
    with streams.write_path(target.ark) as path, hdf5.h5py.File(path, "w") as file:

        def put(key: str, matrix: np.ndarray) -> None:
            hdf5.write_numbers(file, key, matrix, level)
            _list(scp, key, target.ark, key)

        yield put


def _list(scp: IO[bytes] | None, key: str, archive: str, place: int | str) -> None:
    if scp is not None:
        scp.write(f"{key} {archive}:{place}\n".encode(errors="surrogateescape"))
