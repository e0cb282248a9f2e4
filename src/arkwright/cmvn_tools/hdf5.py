"""HDF5 files as ESPnet and PaddleSpeech use them: one dataset per key, at the root."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import h5py
import numpy as np

from arkwright.formats.binary import ArkError


def open_file(path: str) -> h5py.File:
    if not os.path.isfile(path):
        raise ArkError("there is no such file")
    with _reading():
        return h5py.File(path, "r")


def list_keys(file: h5py.File) -> list[str]:
    with _reading():
        return sorted(file)


def read_numbers(file: h5py.File, key: str) -> np.ndarray:
    with _reading():
        dataset = _dataset(file, key)
        if dataset.dtype.kind not in "fiu":
            raise ArkError("the dataset holds no numbers; is the file type sound.hdf5?")
        return np.asarray(dataset[()])


def read_opaque(file: h5py.File, key: str) -> bytes:
    """The whole encoded audio file that a `sound.hdf5` dataset holds."""
    with _reading():
        dataset = _dataset(file, key)
        if dataset.dtype.kind != "V" or dataset.dtype.hasobject or dataset.size != 1:
            raise ArkError("the dataset holds no encoded audio; is the file type hdf5?")
        return dataset[()].tobytes()


def write_numbers(file: h5py.File, key: str, matrix: np.ndarray, gzip_level: int | None) -> None:
    if "/" in key or key == ".":
        raise ArkError(f"the key {key} cannot name an HDF5 dataset, where / and . mean groups")
    packing = {} if gzip_level is None else {"compression": "gzip", "compression_opts": gzip_level}
    file.create_dataset(key, data=matrix, track_times=False, **packing)


@contextmanager
def _reading() -> Iterator[None]:
    # h5py reports damage through all of these.
    try:
        yield
    except (OSError, KeyError, RuntimeError, TypeError, ValueError, MemoryError) as error:
        raise ArkError(f"not readable as HDF5: {error}") from None


def _dataset(file: h5py.File, key: str) -> h5py.Dataset:
    if key not in file:
        raise ArkError("there is no such dataset")
    dataset = file[key]
    if not isinstance(dataset, h5py.Dataset):
        raise ArkError("this is a group, not a dataset; a / in a key makes one")
    if dataset.shape is None or (dataset.size and not dataset.id.get_storage_size()):
        raise ArkError("the dataset was declared but never written")
    if dataset.compression is None and dataset.nbytes > dataset.file.id.get_filesize():
        raise ArkError(f"its header gives {dataset.nbytes:,} bytes, more than the file holds")
    return dataset
