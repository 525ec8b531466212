"""Checking embeddings, and scaling them to unit length."""

import math
from typing import Any

import numpy as np

from qe_demo.arrays import Array, Scratch
from qe_demo.errors import UserError
from qe_demo.sources.headings import heads_row_numbers, is_known
from qe_demo.sources.values import as_numbers

BLOCK = 2**18  # numbers scaled at a time, so that a large file is never copied twice


def as_matrix(vectors: Any, what: str = "vectors") -> Array:
    """A matrix with a row per vector. A frame must hold nothing else."""
    for heading in map(str, getattr(vectors, "columns", ())):
        if is_known(heading) or heads_row_numbers(heading):
            raise UserError(
                f"The column {heading!r} would be read as a part of the {what}. "
                "Drop it, and pass names and labels on their own."
            )
    matrix = without_extra_axes(as_numbers(vectors, what))
    if matrix.ndim != 2 or not matrix.size:
        raise UserError(f"The {what} must be a matrix with a row per item, not {matrix.shape}.")
    return matrix


def without_extra_axes(array: Array) -> Array:
    """Stacked outputs are often n x 1 x d, and pooled ones n x d x 1 x 1."""
    while array.ndim > 2 and 1 in array.shape:
        array = array.squeeze(array.ndim - 1 - array.shape[::-1].index(1))
    return array


def unit_rows(vectors: Any, what: str = "vectors") -> Array:
    """A float32 matrix with rows of length 1. The caller's array is only read."""
    matrix = as_matrix(vectors, what)
    is_ours = isinstance(vectors, Scratch) and matrix.flags.c_contiguous
    rows = matrix if is_ours else np.empty(matrix.shape, np.float32)
    step = max(1, BLOCK // matrix.shape[1])
    for start in range(0, len(matrix), step):
        block = matrix[start : start + step].astype(np.float64, order="C")
        lengths = np.sqrt(np.vecdot(block, block))
        if not (usable := np.isfinite(lengths) & (lengths > 0)).all():
            bad = int(usable.argmin())
            fault = "is all zeros" if lengths[bad] == 0 else "holds NaN or infinity"
            raise UserError(f"Row {start + bad} of the {what} (counting from 0) {fault}.")
        np.divide(block, lengths[:, None], out=rows[start : start + step], casting="unsafe")
    return rows


def unit_query(vector: Array, length: int) -> Array:
    if vector.size != length or vector.squeeze().ndim > 1:
        size = " x ".join(map(str, vector.shape)) or 1
        raise UserError(
            f"The query has {size} numbers, but the collection's vectors have {length}."
        )
    wide = vector.astype(np.float64).ravel()
    if 0 < (norm := math.sqrt(wide.dot(wide))) < math.inf:
        return (wide / norm).astype(np.float32)
    raise UserError(f"The query {'holds NaN or infinity' if norm else 'is all zeros'}.")
