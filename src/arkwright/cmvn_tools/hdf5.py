"""HDF5 files as ESPnet and PaddleSpeech use them: one dataset per key, at the root."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import h5py
import numpy as np

from arkwright.formats.binary import ArkError, located


def open_file(path: str) -> h5py.File:
    with located(path), _reading():
        if not os.path.isfile(path):
            raise ArkError("there is no such file")
        return h5py.File(path, "r")


def list_keys(file: h5py.File) -> list[str]:
    with _reading():
        return sorted(file)


def read_dataset(file: h5py.File, key: str, is_sound: bool) -> np.ndarray:
    """Numbers; or of `sound.hdf5`, one opaque value that is a whole encoded audio file."""
    with _reading():
        if key not in file:
            raise ArkError("there is no such dataset")
        if not isinstance(dataset := file[key], h5py.Dataset):
            raise ArkError("this is a group, not a dataset; a / in a key makes one")
        if dataset.shape is None or (dataset.size and not dataset.id.get_storage_size()):
            raise ArkError("the dataset was declared but never written")
        if dataset.compression is None and dataset.nbytes > dataset.file.id.get_filesize():
            raise ArkError(f"its header gives {dataset.nbytes:,} bytes, more than the file holds")
        if is_sound and (dataset.dtype.kind != "V" or dataset.dtype.hasobject or dataset.size != 1):
            raise ArkError("the dataset holds no encoded audio; is the file type hdf5?")
        if not is_sound and dataset.dtype.kind not in "fiu":
            raise ArkError("the dataset holds no numbers; is the file type sound.hdf5?")
        return np.asarray(dataset[()])


def write_dataset(file: h5py.File, gzip_level: int | None, key: str, matrix: np.ndarray) -> str:
    if "/" in key or key == ".":
        raise ArkError(f"the key {key} cannot name an HDF5 dataset, where / and . mean groups")
    packing = {} if gzip_level is None else {"compression": "gzip", "compression_opts": gzip_level}
    file.create_dataset(key, data=matrix, track_times=False, **packing)
    return key


@contextmanager
def _reading() -> Iterator[None]:
    # h5py reports damage through all of these.
    try:
        yield
    except (OSError, KeyError, RuntimeError, TypeError, ValueError, MemoryError) as error:
        raise ArkError(f"not readable as HDF5: {error}") from None
