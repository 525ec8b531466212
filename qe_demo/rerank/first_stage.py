"""What a re-ranker is given: the results of the first search, and the neighbour table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from qe_demo.arrays import Array, Arrays
from qe_demo.errors import UserError
from qe_demo.rerank.query_places import NO_ITEM, on_the_tables_scale, places_in_rows
from qe_demo.search.asmk import LocalFeatures
from qe_demo.search.dense import Embedding
from qe_demo.search.index import AnyIndex
from qe_demo.search.ranking import Ranking
from qe_demo.search.space import LearnedSpace
from qe_demo.search.table import NeighbourTable

SHORTLIST = 300  # first-stage results that a method can count on, however few are asked for
PLAIN, LEARNED = SPACES = ("plain", "learned")


class Learned(NamedTuple):
    """A collection's learned space, and the neighbour table that was built in it."""

    space: LearnedSpace | None  # None if the query is not to be scored in it
    table: NeighbourTable


@dataclass(frozen=True, eq=False)
class FirstStage:
    """The search for one query, before any expansion. Ground truth is not part of it."""

    first: Ranking
    neighbours: NeighbourTable | Callable[[], NeighbourTable]  # read it as `table`
    item: int | None = None  # set if the query is an item: then it is neither pivot nor result
    index: AnyIndex | None = None  # None for another engine's results
    descriptor: object = None  # the query, as the index encodes it
    right: tuple[int, ...] = ()  # the items that the user has marked
    wrong: tuple[int, ...] = ()
    top: int | None = None  # how many results are wanted; a method may return more
    learned: Learned | None = None
    plain: Ranking | None = None  # the index's own ranking, once `first` is the learned space's
    # prepared(name, make) gives what `make` made on first use. A collection keeps it on disk.
    prepared: Callable[[str, Callable[[], Arrays]], Arrays] = lambda name, make: make()

    def but(self, **changes: Any) -> Self:
        """`dataclasses.replace` without running `__init__`, since every search takes several."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def searched(self, depth: int | None) -> Self:
        """With the index's best `depth` results for the descriptor, or all."""
        assert self.index
        return self.having_found(self.index.search(self.descriptor, depth and depth + 1), depth)

    def having_found(self, found: Ranking, depth: int | None) -> Self:
        """`found` is one deeper than `depth`, since it may hold the query itself."""
        return self.but(first=found.without(self.item).top(depth))

    def in_space(self, space: str) -> Self:
        """In the learned space the table is that space's, and the shortlist is scored again.

        Without such a space, nothing changes.
        """
        if space == PLAIN or not self.learned or self.plain or len(self.first.ids) < 2:
            return self
        (own_space, table), first, ids = self.learned, self.first.top(SHORTLIST), self.first.ids
        if own_space and (embedding := self.embedding):
            first = own_space.rescored(embedding.query, first)
        first = on_the_tables_scale(first, table)
        if len(ids) > SHORTLIST:
            rest = np.full(len(ids) - SHORTLIST, first.scores[-1])
            first = Ranking(np.append(first.ids, ids[SHORTLIST:]), np.append(first.scores, rest))
        return self.but(first=first, neighbours=table, plain=self.first)

    @property
    def table(self) -> NeighbourTable:
        """Each item's neighbours. Beside a learned space, the plain ones are found on first use."""
        return self.neighbours() if callable(self.neighbours) else self.neighbours

    @property
    def own(self) -> int:
        return NO_ITEM if self.item is None else int(self.item)

    @property
    def item_count(self) -> int:
        return len(self.index or self.table)

    @property
    def has_features(self) -> bool:
        return bool(self.index and self.index.features(self.descriptor))

    @property
    def features(self) -> LocalFeatures:
        if not (features := self.index and self.index.features(self.descriptor)):
            raise UserError(
                "This method matches local features, which only a photo collection indexed with "
                "the asmk descriptor has."
            )
        return features

    @property
    def embedding(self) -> Embedding | None:
        embedding = self.index.embedding(self.descriptor) if self.index else None
        if embedding and self.learned and self.learned.space and self.plain:
            return self.learned.space.embedding(embedding.query)
        return embedding

    def rank_from(self, results: Ranking) -> Array:
        """r(q|x): the place, from 1, that the query would take in each result's list."""
        table, scores = self.table.rows, results.scores.astype(float, copy=False)
        return places_in_rows(table, np.array(results.ids, np.int64), scores, self.own)[1]

    def summed(self, ids: Array, votes: Array) -> Ranking:
        """Rank by each item's total of `votes`. Ties follow the first stage, then the id."""
        shortlist = self.first.ids[:SHORTLIST]
        items, first_seen, slots = np.unique(
            np.concatenate([shortlist, ids.ravel()]), return_index=True, return_inverse=True
        )
        totals = np.bincount(slots[len(shortlist) :], votes.ravel(), len(items))
        order = np.lexsort((first_seen.clip(max=len(shortlist)), -totals))
        return Ranking(items[order], totals[order]).without(self.item)

    def completed(self, scored: Ranking) -> Ranking:
        """`top` results: those scored, then the rest in first-stage order, scoring at most 0."""
        ids, scores = scored.top(self.top)
        if len(ids) == self.top:
            return Ranking(ids, scores)
        first = (self.plain or self.first).ids
        rest = first[~np.isin(first, ids, assume_unique=True)]
        ids = np.concatenate([ids, rest])[: self.top]
        lowest = scores.min(initial=0)
        return Ranking(ids, np.pad(scores, (0, len(ids) - len(scores)), constant_values=lowest))
