"""Matrix products in whole numbers, which take a half to a third of the time of BLAS's floats.

The items are stored as panels of LANES items, in which each pair of axes lies side by side. A
processor multiplies and adds such pairs in one instruction, for all of a panel's items at once.
"""

from typing import Any

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled_form_of
from qe_demo.instructions import Code, Instructions

LANES = 16
BAND = 6  # rows that share the reading of a panel; their sums fill the registers of AVX2


def as_panels(items: Array) -> Array:
    """(panels, pairs, 2 * LANES) from (n, d) int8 or int16. Zeros fill up both axes."""
    count, length = items.shape
    padded = np.pad(items, [(0, -count % LANES), (0, length % 2)])
    pairs = padded.reshape(len(padded) // LANES, LANES, padded.shape[1] // 2, 2).swapaxes(1, 2)
    return np.ascontiguousarray(pairs).reshape(*pairs.shape[:2], 2 * LANES)


def _products_by_numpy(rows: Array, panels: Array) -> Array:
    pairs = panels.reshape(*panels.shape[:2], LANES, 2).swapaxes(1, 2)
    return (rows.astype(float) @ pairs.reshape(-1, rows.shape[1]).T).astype(np.int32)


@compiled_form_of(_products_by_numpy)
def products(rows: Array, panels: Array) -> Array:
    """(r, panels * LANES) int32: each of the (r, 2 * pairs) int16 rows times each item."""
    result = np.empty((len(rows), len(panels) * LANES), np.int32)
    banded, last = len(rows) - len(rows) % BAND, len(panels) - 1
    for first in range(0, len(panels), 4):
        group = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        for row in range(0, banded, BAND):
            band = row, row + 1, row + 2, row + 3, row + 4, row + 5
            for panel in range(first, group[-1] + 1):
                _multiply(rows, band, panels, (panel,), result)
        for row in range(banded, len(rows)):  # with one panel, each sum would wait for the last
            _multiply(rows, (row,), panels, group, result)
    return result


@Instructions
def _multiply(code: Code, rows: Any, band: Any, panels: Any, group: Any, result: Any) -> None:
    """Fill in the products of a band of rows with a group of panels, both given as tuples.

    This becomes vpmaddwd with AVX2, and vpdpwssd with VNNI.
    """
    build, wide = code.builder, code.vector(32, 2 * LANES)
    tiles = [
        (row, panel, code.variable(code.vector(32, LANES)(None)))
        for row in code.members(band)
        for panel in code.members(group)
    ]
    with code.loop(code.shape(panels)[1]) as pair:
        axis = build.mul(pair.index, code.number(2))
        for row, panel, total in tiles:  # LLVM drops the loads that repeat
            items = code.load(panels, [panel, pair.index, code.number(0)], 2 * LANES)
            both = build.bitcast(code.load(rows, [row, axis], 2), code.vector(32, 1))
            repeated = build.bitcast(code.pick(both, [0] * LANES), code.vector(16, 2 * LANES))
            terms = build.mul(build.sext(repeated, wide), build.sext(items, wide))
            even, odd = (code.pick(terms, range(start, 2 * LANES, 2)) for start in (0, 1))
            build.store(build.add(build.load(total), build.add(even, odd)), total)
    for row, panel, total in tiles:
        code.store(result, [row, build.mul(panel, code.number(LANES))], build.load(total))
