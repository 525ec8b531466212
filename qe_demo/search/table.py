"""The neighbour table: each item's most similar other items, found once per collection."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.errors import BrokenCollectionError
from qe_demo.progress import track
from qe_demo.search.index import AnyIndex
from qe_demo.search.ranking import DAMAGED, Ranking, stored_ids
from qe_demo.search.votes import smoothed_votes

WIDTH = 200
T = TypeVar("T")


class Rows(NamedTuple):
    """A table's arrays, as compiled loops take them."""

    ids: Array
    scores: Array
    votes: Array


@dataclass(frozen=True, eq=False)
class NeighbourTable:
    """Row i lists item i's neighbours, best first. Ranks start at 1, and skip i itself."""

    ids: Array  # (n, L) int32, L = min(WIDTH, n - 1)
    scores: Array  # (n, L) float32
    votes: Array  # (n, 1 + min(REACH, L)) float32

    def __post_init__(self) -> None:
        # Like a memory map, so that one compiled version of each loop serves both.
        for array in self.rows:
            array.flags.writeable = False

    @classmethod
    def of(cls, index: AnyIndex) -> "NeighbourTable":
        return cls.build(index.neighbours(WIDTH + 1), len(index))

    @classmethod
    def build(
        cls, rankings: Iterable[tuple[int, Ranking]], count: int, width: int = WIDTH
    ) -> "NeighbourTable":
        """From each item and its own search, which must be at least `width` + 1 deep."""
        width = min(width, count - 1)
        ids, scores = np.empty((count, width), np.int32), np.empty((count, width), np.float32)
        for item, ranking in track(rankings, "Finding neighbours", count, "item"):
            # By id, not by position: a duplicate ties with the item itself.
            ids[item], scores[item] = ranking.without(item).top(width)
        ids.flags.writeable = False
        return cls(ids, scores, smoothed_votes(ids))

    def __reduce__(self) -> tuple[type, Rows]:
        return NeighbourTable, self.rows  # without what it has cached

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def width(self) -> int:
        return self.ids.shape[1]

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.ids, self.scores, self.votes)

    @contextmanager
    def scratch(self) -> Iterator[Array]:
        """A zero for each item, to be handed back as zeros. Reuse spares a query work of size n."""
        try:
            zeros = self._spare.pop()
        except IndexError:
            zeros = np.zeros(len(self), np.int64)
        yield zeros
        self._spare.append(zeros)  # not reached after an exception, when it may be dirty

    @cached_property
    def _spare(self) -> list[Array]:
        return []

    def derived(self, make: Callable[..., T], *arguments: Hashable, kept: int = 1) -> T:
        """`make(table, *arguments)`. The table keeps the results for the last `kept` arguments."""
        if make not in self._derived:
            self._derived[make] = lru_cache(kept)(partial(make, self))
        return self._derived[make](*arguments)

    @cached_property
    def _derived(self) -> dict[object, Callable[..., Any]]:
        return {}

    def neighbours(self, items: Array | slice, count: int | None = None) -> Array:
        """The first `count` ids of these rows."""
        return stored_ids(self.ids[items, :count], len(self))

    def lists(self, items: Array, length: int) -> Array:
        """Each item, followed by its nearest neighbours, as the columns of `votes` are."""
        return lists_of(self.ids, items, length)

    def one_way_similarities(self, items: Array) -> Array:
        """A matrix over `items`. Where a row does not list an item, it has the lowest score."""
        order = np.argsort(items)
        rows, scores = self.neighbours(items), self.scores[items]
        columns = order[np.searchsorted(items, rows, sorter=order).clip(max=len(items) - 1)]
        listed = items[columns] == rows
        matrix = np.full((len(items), len(items)), scores.min(initial=0), np.float32)
        matrix[listed.nonzero()[0], columns[listed]] = scores[listed]
        return matrix


@compiled
def lists_of(ids: Array, items: Array, length: int) -> Array:
    """(items, length) from the (n, L) table: each item, and then length - 1 of its row."""
    lists, largest = np.empty((len(items), length), np.int32), np.uint32(0)
    for row in range(len(items)):
        lists[row, 0], neighbours, listed = items[row], ids[items[row]], lists[row, 1:]
        for column in range(len(listed)):  # from 0, or it would not vectorise
            listed[column] = neighbours[column]
            largest = max(largest, np.uint32(neighbours[column]))
    if largest >= len(ids):  # see stored_ids
        raise BrokenCollectionError(DAMAGED)
    return lists
