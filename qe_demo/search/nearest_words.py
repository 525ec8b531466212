"""A point's nearest words, among those of its nearest cells. Ties go to the lower id."""

from typing import Any, NamedTuple

import faiss
import numpy as np

from qe_demo.arrays import Array, runs
from qe_demo.compiled import compiled, compiled_form_of
from qe_demo.instructions import Code, Instructions
from qe_demo.search.panels import LANES, as_panels, products

PROBED_CELLS = 6
BLOCK = 240  # points whose distances to the cells fit the processor's cache
CELL_SCALE = 64  # a cell's centre is no whole number, but this many times it nearly is
FAR = 2**30  # the distance of an empty place
ID_BITS = 24  # a key is distance * 2 ** ID_BITS + id, which sorts by both
NO_KEY = FAR << ID_BITS


class Targets(NamedTuple):
    """Points to be found. Half one's squared length, less its product with a query, is its
    distance but for a part that all have in common."""

    panels: Array
    halves: Array  # (panels * LANES,) int32
    ids: Array  # ascending, and then -1 where a panel is filled up

    @classmethod
    def of(cls, points: Array, ids: Array, scale: int = 1) -> "Targets":
        """The points with these ids. They are int8 or int16, `scale` times what they stand for."""
        chosen = points.take(ids, axis=0)
        chosen[ids < 0] = 0
        halves = np.einsum("ij,ij->i", chosen, chosen, dtype=np.int64) // (2 * scale)
        return cls(as_panels(chosen), np.where(ids < 0, FAR, halves).astype(np.int32), ids)


class WordFinder(NamedTuple):
    cells: Targets
    words: Targets  # cell by cell
    starts: Array  # (cells + 1,) each cell's first panel of words

    @classmethod
    def of(cls, cells: Array, centres: Array) -> "WordFinder":
        cell_of = faiss.knn(centres.astype(np.float32), cells, 1)[1].ravel()
        sizes = np.bincount(cell_of, minlength=len(cells))
        starts = np.cumsum([0, *-(-sizes // LANES)])
        words = np.full(starts[-1] * LANES, -1)
        words[runs(starts[:-1] * LANES, sizes)] = np.argsort(cell_of, kind="stable")
        ids = np.pad(np.arange(len(cells)), (0, -len(cells) % LANES), constant_values=-1)
        scaled = np.rint(cells * CELL_SCALE).astype(np.int16)
        return cls(Targets.of(scaled, ids, CELL_SCALE), Targets.of(centres, words), starts)

    def nearest(self, points: Array, count: int) -> Array:
        """(p, count) words for (p, d) int16 points, nearest first; -1 where there are too few."""
        cell_count = len(self.starts) - 1
        cells = np.full((len(points), min(PROBED_CELLS, cell_count)), NO_KEY)
        for rows in np.split(np.arange(len(points)), range(BLOCK, len(points), BLOCK)):
            _keep_nearest(cells, rows, points, self.cells)
        probed = _ids(cells).astype(np.uint16).ravel()
        visitors = probed.argsort(kind="stable") // cells.shape[1]
        ends = np.bincount(probed, minlength=cell_count).cumsum()
        words = np.full((len(points), count), NO_KEY)
        _visit_cells(words, visitors, ends, points, self.words, self.starts)
        return _ids(words)


def _ids(keys: Array) -> Array:
    return np.where(keys == NO_KEY, -1, keys & (2**ID_BITS - 1))


@compiled
def _visit_cells(
    best: Array, visitors: Array, ends: Array, points: Array, words: Targets, starts: Array
) -> None:
    """Compare each cell's words with its run of `visitors`, the points that it is near to."""
    for cell in range(len(ends)):
        rows = visitors[ends[cell - 1] if cell else 0 : ends[cell]]
        panels = words.panels[starts[cell] : starts[cell + 1]]
        start, end = starts[cell] * LANES, starts[cell + 1] * LANES
        own = Targets(panels, words.halves[start:end], words.ids[start:end])
        _keep_nearest(best, rows, points, own)


def _keep_by_numpy(best: Array, rows: Array, points: Array, targets: Targets) -> None:
    distances = targets.halves - products(points[rows], targets.panels).astype(np.int64)
    keys = (distances << ID_BITS) + targets.ids.clip(0)
    best[rows] = np.sort(np.hstack([best[rows], keys]))[:, : best.shape[1]]


@compiled_form_of(_keep_by_numpy)
def _keep_nearest(best: Array, rows: Array, points: Array, targets: Targets) -> None:
    """Merge the targets' keys into these rows of `best`, which has a sorted row for each point."""
    panels, halves, ids = targets
    chosen = np.empty((len(rows), points.shape[1]), np.int16)
    for position in range(len(rows)):
        point, copy = points[rows[position]], chosen[position]
        for axis in range(len(point)):
            copy[axis] = point[axis]
    found, last = products(chosen, panels), best.shape[1] - 1
    for position in range(len(rows)):
        row = rows[position]
        for _ in range(best.shape[1]):  # few come closer than those that a point has already
            key = _nearest_target(halves, found, position)
            target = key & (2**ID_BITS - 1)
            if key >> ID_BITS > min(best[row, last] >> ID_BITS, FAR - 1):
                break
            key, found[position, target] = key - target + ids[target], halves[target] - FAR
            for place in range(last + 1):
                best[row, place], key = min(best[row, place], key), max(best[row, place], key)


@Instructions
def _nearest_target(code: Code, halves: Any, products: Any, row: Any) -> Any:
    """The lowest of halves - products[row], as a key whose id is its first position."""
    build, narrow, wide = code.builder, code.vector(32, LANES), code.vector(64, LANES)
    lowest = code.variable(narrow([FAR] * LANES))
    places, next_places = (code.variable(narrow(list(range(LANES)))) for _ in range(2))
    with code.loop(build.udiv(code.shape(halves)[0], code.number(LANES))) as panel:
        start, here = build.mul(panel.index, code.number(LANES)), build.load(next_places)
        values = build.sub(
            code.load(halves, [start], LANES), code.load(products, [row, start], LANES)
        )
        is_lower = build.icmp_signed("<", values, build.load(lowest))
        build.store(build.select(is_lower, values, build.load(lowest)), lowest)
        build.store(build.select(is_lower, here, build.load(places)), places)
        build.store(build.add(here, narrow([LANES] * LANES)), next_places)
    shifted = build.shl(build.sext(build.load(lowest), wide), wide([ID_BITS] * LANES))
    return code.lowest(build.add(shifted, build.sext(build.load(places), wide)))
