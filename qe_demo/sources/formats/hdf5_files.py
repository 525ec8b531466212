"""HDF5 files, through h5py."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import missing_extra
from qe_demo.sources.formats.conversion import needs_code
from qe_demo.sources.formats.stored import Archive, StoredArray, check_unpacked_size, kind_of


def open_hdf5(path: Path) -> Any:
    try:
        import h5py
    except ImportError as error:
        raise missing_extra("hdf5", f"Reading the HDF5 file {path}") from error
    return h5py.File(path, "r", locking=False)


def read_hdf5(path: Path) -> Archive:
    arrays: Archive = {}

    def visit(key: str, node: Any) -> None:
        if "pandas_type" in node.attrs:
            raise needs_code(path, "pandas has saved it, and pickles some of what it saves")
        if getattr(node, "shape", None) is not None:
            for field in node.dtype.names or [None]:
                arrays[f"{key}/{field}" if field else key] = stored_dataset(path, node, field)

    with open_hdf5(path) as file:
        file.visititems(visit)
    return arrays


def stored_dataset(path: Path, dataset: Any, field: str | None = None) -> StoredArray:
    from h5py import check_string_dtype, check_vlen_dtype

    dtype = dataset.dtype[field] if field else dataset.dtype
    shape, kind = dataset.shape + dtype.shape, kind_of(dtype.base)
    read: Callable[[Any], Array] = partial(_read, path, dataset.name, field)
    if check_string_dtype(dtype):
        kind = "text"
    elif not field and dataset.ndim == 1 and dataset.size and (inner := check_vlen_dtype(dtype)):
        shape = len(dataset), len(dataset[0])
        return StoredArray.sliced(shape, kind_of(inner), lambda rows: np.stack(list(read(rows))))
    if not dataset.shape:
        return StoredArray(shape, kind, partial(read, ()))
    return StoredArray.sliced(shape, kind, read)


def _read(path: Path, key: str, field: str | None, rows: slice | tuple[()]) -> Array:
    with open_hdf5(path) as file:
        dataset = file[key]
        check_unpacked_size(key, dataset.nbytes, path.stat().st_size, dataset.dtype.kind)
        return np.asarray((dataset.fields(field) if field else dataset)[rows])
