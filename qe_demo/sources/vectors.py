"""Embeddings: checking arrays, and reading .npy, .npz, .fvecs and .mat files."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources.files import reading

SUFFIXES = (".npy", ".npz", ".fvecs", ".mat")
DATABASE_KEYS = ("database", "vectors", "embeddings", "X")
QUERY_KEYS = ("queries", "Q")
BLOCK = 2**18  # numbers scaled at a time, so that a large file is never copied twice


@dataclass(frozen=True)
class VectorFile:
    vectors: Array
    queries: Array | None
    names: list[str] | None
    is_revisitop: bool  # a .mat with X and Q, whose columns follow the ground truth's lists


def unit_rows(vectors: ArrayLike, what: str = "vectors") -> Array:
    """A new float32 matrix with rows of length 1. The caller's array is only read."""
    matrix = _numbers(vectors, what)
    if matrix.ndim != 2 or not matrix.size:
        raise UserError(f"The {what} must be a matrix with a row per item, not {matrix.shape}.")
    rows, step = np.empty(matrix.shape, np.float32), max(1, BLOCK // matrix.shape[1])
    for start in range(0, len(matrix), step):
        block = matrix[start : start + step].astype(np.float64, order="C")
        lengths = np.sqrt(np.vecdot(block, block))
        if not (usable := np.isfinite(lengths) & (lengths > 0)).all():
            bad = int(usable.argmin())
            fault = "is all zeros" if lengths[bad] == 0 else "holds NaN or infinity"
            raise UserError(f"Row {start + bad} of the {what} (counting from 0) {fault}.")
        np.divide(block, lengths[:, None], out=rows[start : start + step], casting="unsafe")
    return rows


def unit_query(query: ArrayLike, length: int) -> Array:
    vector = _numbers(query, "query")
    if vector.size != length or vector.squeeze().ndim > 1:
        size = " x ".join(map(str, vector.shape)) or 1
        raise UserError(
            f"The query has {size} numbers, but the collection's vectors have {length}."
        )
    return unit_rows(vector.reshape(1, -1), "query")[0]


def _numbers(values: ArrayLike, what: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise UserError(f"The rows of the {what} differ in length.") from error
    if array.dtype.kind not in "fiub":
        raise UserError(f"The {what} must hold real numbers, not {array.dtype}.")
    return array


def checked_names(names: Iterable[object] | None, count: int, prefix: str = "") -> list[str]:
    """One distinct name per row; row numbers if there are none."""
    if names is None:
        return [f"{prefix}{row}" for row in range(count)]
    texts = [str(name) for name in names]
    if len(texts) != count:
        raise UserError(f"There are {len(texts)} names for {count} vectors.")
    if len(set(texts)) != count:
        name, times = Counter(texts).most_common(1)[0]
        raise UserError(f"The name {name!r} is given {times} times. Each row needs its own.")
    return texts


def items_in_rows(matrix: Array, names: list[str] | None, path: Path) -> Array:
    """MATLAB keeps items in columns; the number of names tells which way a matrix lies."""
    if names is None:
        if matrix.shape[1] > max(matrix.shape[0], 4096) and path.suffix.lower() != ".fvecs":
            raise UserError(
                f"{path} is {matrix.shape[0]} x {matrix.shape[1]}, so its items may be in columns. "
                "Give --names, whose count settles it."
            )
        return matrix
    if len(names) not in matrix.shape:
        raise UserError(
            f"There are {len(names)} names, but {path} is {matrix.shape[0]} x {matrix.shape[1]}."
        )
    return matrix if len(matrix) == len(names) else matrix.T


def read_vectors(path: Path) -> VectorFile:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UserError(f"{path} is neither a folder nor a vector file ({', '.join(SUFFIXES)}).")
    with reading(path, f"a {suffix} file"):
        arrays = _load(path, suffix)
        matrices = {k: a for k, a in arrays.items() if np.ndim(a) == 2 and a.dtype.kind in "fiu"}
        names = np.ravel(arrays["names"]).astype(str).tolist() if "names" in arrays else None
    queries = next((matrices.pop(key) for key in QUERY_KEYS if key in matrices), None)
    keys = [key for key in DATABASE_KEYS if key in matrices] or list(matrices)
    if len(keys) != 1:
        found = ", ".join(f"{k} {np.shape(a)}" for k, a in arrays.items())
        raise UserError(f"{path} must hold one matrix, or one named 'vectors'. It has: {found}.")
    if suffix == ".mat" and keys == ["X"] and queries is not None and "Q" in arrays:
        by_column = len(matrices["X"]) == len(queries)
        vectors, queries = (matrices["X"].T, queries.T) if by_column else (matrices["X"], queries)
        return VectorFile(vectors, queries, names, is_revisitop=True)
    return VectorFile(matrices[keys[0]], queries, names, is_revisitop=False)


def _load(path: Path, suffix: str) -> Mapping[str, Any]:
    if suffix == ".npy":
        return {"vectors": np.lib.format.open_memmap(path, mode="r")}
    if suffix == ".npz":
        with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
            return dict(archive)
    if suffix == ".fvecs":
        words = np.memmap(path, "<i4", "r")
        row = int(words[0]) + 1
        if row < 2 or len(words) % row or (words[::row] != words[0]).any():
            raise ValueError("it is cut short, or its rows differ in length")
        return {"vectors": words.reshape(-1, row)[:, 1:].view("<f4")}
    from scipy.io import loadmat

    with path.open("rb") as file:
        return {k: a for k, a in loadmat(file).items() if k[:2] != "__" and k != "names"}
