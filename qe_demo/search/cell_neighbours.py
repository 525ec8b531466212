"""Candidates for every item's neighbours, in a collection that is divided into cells.

The items of one cell have their neighbours in much the same cells, so they share one product.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import faiss
import numpy as np
from faiss.contrib.inspect_tools import get_invlist

from qe_demo.arrays import Array, runs
from qe_demo.search.first_pass import ByteCodes, candidates
from qe_demo.search.panels import LANES

SHARED_CELLS = 384
BLOCK = 480  # the most items that share them


@dataclass(frozen=True, eq=False)
class Cells:
    centres: faiss.Index
    members: Array  # the items, cell by cell
    starts: Array  # (cells + 1,) in `members`
    codes: ByteCodes  # in the order of `members`

    @classmethod
    def of(cls, index: faiss.Index, vectors: Array) -> "Cells":
        lists = [get_invlist(index.invlists, cell)[0] for cell in range(index.nlist)]
        members, starts = np.concatenate(lists), np.cumsum([0, *map(len, lists)])
        codes = faiss.index_factory(index.d, "SQ8", faiss.METRIC_INNER_PRODUCT)
        codes.train(vectors)
        for items in lists:
            codes.add(vectors[items])
        return cls(index.quantizer, members, starts, ByteCodes.of(codes))

    def blocks(self) -> Iterator[Array]:
        """Each item once, with others of its cell."""
        for items in np.split(self.members, self.starts[1:-1]):
            if len(items):
                yield from np.array_split(items, -(-len(items) // BLOCK))

    def candidates(self, queries: Array, count: int) -> Array:
        """(q, count) items, ascending, from the cells that the queries are nearest to in all."""
        cells = self._shared_cells(queries, count)
        first, last = self.starts[cells] // LANES, (self.starts[cells + 1] - 1) // LANES
        panels = np.unique(runs(first, last + 1 - first))
        slots = (panels[:, None] * LANES + np.arange(LANES)).ravel()
        items = self.members[slots[slots < len(self.members)]]
        codes = self.codes._replace(panels=self.codes.panels[panels], item_count=len(items))
        return np.sort(items[candidates(codes, queries, min(count, len(items)))[0]])

    def _shared_cells(self, queries: Array, count: int) -> Array:
        """More than SHARED_CELLS if those hold fewer than `count` items."""
        sizes, depth = np.diff(self.starts), min(SHARED_CELLS, self.centres.ntotal)
        nearest = self.centres.search(queries, depth)[1]
        votes = np.broadcast_to(1 / np.arange(1, depth + 1), nearest.shape)
        cells = np.argsort(-np.bincount(nearest.ravel(), votes.ravel(), len(sizes)), kind="stable")
        return cells[: max(depth, 1 + sizes[cells].cumsum().searchsorted(count))]
