"""Arithmetic on the 128-bit codes, which come as (n, 2) uint64."""

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled_form_of


def hamming(codes: Array, others: Array) -> Array:
    halves = np.bitwise_count(codes ^ others)
    return halves[:, 0] + halves[:, 1]


@compiled_form_of(lambda bits: np.uint64(np.bitwise_count(bits)))
def bit_count(bits: np.uint64) -> np.uint64:
    count = np.uint64(0)
    while bits:  # which compiles to one instruction
        bits &= bits - np.uint64(1)
        count += np.uint64(1)
    return count


def signs(codes: Array) -> Array:
    """(n, 128), each -1 or 1."""
    return np.unpackbits(codes.view(np.uint8), axis=1).view(np.int8) * 2 - 1


def packed(values: Array) -> Array:
    """The codes that have a bit for each positive one of the values (n, 128)."""
    return np.packbits(values > 0, axis=1).view(np.uint64)


def majority(codes: Array, starts: Array) -> Array:
    """One code for each run of rows. A tied bit follows the run's first code."""
    from scipy.sparse import csr_array

    votes, rows = signs(codes), np.arange(len(codes))
    # A sparse product sums the runs far quicker than np.add.reduceat does.
    runs = (np.ones(len(rows), np.int32), rows, np.append(starts, len(rows)))
    return packed(2 * (csr_array(runs, (len(starts), len(rows))) @ votes) + votes[starts])
