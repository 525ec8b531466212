"""The neighbour table: each item's most similar other items, found once per collection."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qe_demo.arrays import Array
from qe_demo.progress import track
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.dense import DenseIndex
from qe_demo.search.ranking import Ranking

WIDTH = 200


@dataclass(frozen=True, eq=False)
class NeighbourTable:
    """Row i lists item i's neighbours, best first. Ranks start at 1, and skip i itself."""

    ids: Array  # (n, L) int32, L = min(WIDTH, n - 1)
    scores: Array  # (n, L) float32

    @classmethod
    def of(cls, index: DenseIndex | AsmkIndex) -> "NeighbourTable":
        return cls.build(index.neighbours(WIDTH + 1), len(index))

    @classmethod
    def build(cls, rankings: Iterable[Ranking], count: int, width: int = WIDTH) -> "NeighbourTable":
        """From each item's own search, which must be at least `width` + 1 deep."""
        width = min(width, count - 1)
        ids, scores = np.empty((count, width), np.int32), np.empty((count, width), np.float32)
        for item, ranking in enumerate(track(rankings, "Finding neighbours", count, "item")):
            # By id, not by position: a duplicate ties with the item itself.
            ids[item], scores[item] = ranking.without(item).top(width)
        return cls(ids, scores)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def width(self) -> int:
        return self.ids.shape[1]

    @cached_property
    def reverse_ranks(self) -> Array:
        n = len(self)
        R = np.full((n, n), self.width + 1, np.uint8)
        np.put_along_axis(R, self.ids, np.arange(1, self.width + 1)[None], 1)
        return np.take_along_axis(R.T, self.ids, 1)

    def similarities(self, items: Array) -> Array:
        """A symmetric matrix over `items`; pairs in neither list get the lowest score seen."""
        order = np.argsort(items)
        rows, scores = self.ids[items], self.scores[items]
        columns = order[np.searchsorted(items, rows, sorter=order).clip(max=len(items) - 1)]
        listed = items[columns] == rows
        matrix = np.full((len(items), len(items)), scores.min(initial=0), np.float32)
        matrix[listed.nonzero()[0], columns[listed]] = scores[listed]
        return np.maximum(matrix, matrix.T)
