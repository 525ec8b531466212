"""Finding candidates by their 8-bit codes, faster than faiss does, and ranking them."""

from typing import NamedTuple

import faiss
import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled, compiled_loosely
from qe_demo.search.panels import BAND, as_panels, products
from qe_demo.search.selection import highest_of_many, in_order

LEVELS, MIDDLE = 255, 128
MAX_PRODUCTS, LOWEST = 2**22, -(2**31)  # how many are held at a time, and the least there can be
ROUNDING = 1e-6  # of a cosine in single precision


class ByteCodes(NamedTuple):
    """A coordinate is about middle + code * step, where the code is a signed byte."""

    panels: Array
    item_count: int
    middles: Array  # (d,)
    steps: Array

    @classmethod
    def of(cls, index: faiss.Index) -> "ByteCodes":
        lowest, ranges = faiss.vector_to_array(index.sq.trained).reshape(2, -1)
        codes = faiss.vector_to_array(index.codes).reshape(index.ntotal, -1) - np.uint8(MIDDLE)
        steps = ranges / LEVELS
        return cls(
            as_panels(codes.view(np.int8)), len(codes), lowest + (MIDDLE + 0.5) * steps, steps
        )


@compiled_loosely
def candidates(codes: ByteCodes, queries: Array, count: int) -> tuple[Array, Array]:
    """For (q, d) queries, the (q, count) ids of the best estimates, ascending; and those estimates.

    Each query is rounded to whole numbers, as fine as cannot overflow.
    """
    weights = np.zeros((len(queries), 2 * codes.panels.shape[1]), np.int16)
    units, offsets = np.empty(len(queries)), np.empty(len(queries))
    for row in range(len(queries)):
        query, largest, total, offset = queries[row], 0.0, 0.0, 0.0
        for axis in range(len(query)):
            size = abs(query[axis] * codes.steps[axis])
            largest, total = max(largest, size), total + size
            offset += query[axis] * codes.middles[axis]
        units[row], offsets[row] = max(largest / 2**14, total * MIDDLE / 2**30, 1e-30), offset
        for axis in range(len(query)):
            weights[row, axis] = np.rint(query[axis] * codes.steps[axis] / units[row])
    ids, estimates = np.empty((len(queries), count), np.int64), np.empty((len(queries), count))
    size = BAND * max(MAX_PRODUCTS // (BAND * codes.item_count), 1)
    for start in range(0, len(queries), size):
        whole = products(weights[start : start + size], codes.panels)
        for row in range(start, start + len(whole)):
            of_query = whole[row - start]
            of_query[codes.item_count :] = LOWEST  # what fills up the last panel
            for column, item in enumerate(highest_of_many(of_query, count)):
                ids[row, column] = item
                estimates[row, column] = offsets[row] + units[row] * of_query[item]
    return ids, estimates


@compiled
def ranked(ids: Array, scores: Array, top: int) -> tuple[Array, Array]:
    """(q, top) the best ids and scores of each row of candidates, whose ids are ascending."""
    best_ids, best_scores = (
        np.empty((len(ids), top), np.int64),
        np.empty((len(ids), top), np.float32),
    )
    for row in range(len(ids)):
        for place, column in enumerate(in_order(scores[row])[:top]):
            best_ids[row, place], best_scores[row, place] = ids[row, column], scores[row, column]
    return best_ids, best_scores


@compiled
def ceilings(scores: Array, estimates: Array) -> Array:
    """(q,) what an item that is no candidate could score, if its estimate were the worst off."""
    highest_scores = np.empty(len(scores))
    for row in range(len(scores)):
        lowest, error = np.inf, 0.0
        for column, estimate in enumerate(estimates[row]):
            lowest, error = min(lowest, estimate), max(error, abs(scores[row, column] - estimate))
        highest_scores[row] = lowest + error + ROUNDING
    return highest_scores
