"""The learned space of a collection of vectors, and scoring a query's shortlist in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled, compiled_loosely
from qe_demo.search import whitening
from qe_demo.search.dense import DenseIndex, Embedding
from qe_demo.search.index import AnyIndex
from qe_demo.search.ranking import Ranking
from qe_demo.search.selection import in_order
from qe_demo.search.sums import mean_and_spread
from qe_demo.search.table import NeighbourTable

NEAREST = 20  # results that tell whether a query is like the items
FULLY_TRUSTED, NOT_TRUSTED = 0.5, 2.0  # the query's distance to them, over theirs to each other


@dataclass(frozen=True, eq=False)
class LearnedSpace:
    """An item is z = unit((x - mean) @ transform).

    `readers` holds z @ transform.T. Its product with q - mean is proportional to the cosine in
    this space, so that a query need not be projected, which would take longer than its search.
    """

    mean: Array  # (d,)
    transform: Array  # (d, axes)
    readers: Array  # (n, d) int8
    scales: Array  # (n,) what each row of readers is to be multiplied by
    vectors: Array  # (n, d) the index's own

    @classmethod
    def of(cls, vectors: Array) -> "LearnedSpace | None":
        """None where plain cosine should stay."""
        if not (learned := whitening.learn(vectors)):
            return None
        mean, transform, items = learned
        readers, scales = np.empty(vectors.shape, np.int8), np.empty(len(vectors), np.float32)
        for start in range(0, len(items), whitening.BLOCK):
            block = slice(start, start + whitening.BLOCK)
            exact = items[block] @ transform.T
            scales[block] = np.abs(exact).max(axis=1).clip(1e-20) / 127
            readers[block] = np.rint(exact / scales[block, None])
        readers.flags.writeable = scales.flags.writeable = False  # as when memory-mapped
        return cls(mean, transform, readers, scales, vectors)

    def items(self) -> Array:
        return whitening.projected(self.vectors, self.mean, self.transform)

    def rescored(self, query: Array, shortlist: Ranking) -> Ranking:
        """The shortlist by a blend of both spaces' scores.

        A query that is unlike the items, as a text is, keeps its order: the space has learned
        nothing about such queries.
        """
        arrays, (ids, cosines) = (self.vectors, self.readers, self.scales), shortlist
        return Ranking(*_rescored(*arrays, query - self.mean, ids, cosines.astype(float)))

    def embedding(self, query: Array) -> Embedding:
        """The query and the items in this space, for the peers that work on vectors."""
        return Embedding(
            self._index, whitening.projected(query[None], self.mean, self.transform)[0]
        )

    @cached_property
    def _index(self) -> DenseIndex:
        return DenseIndex.build(self.items())


def table_and_space(index: AnyIndex) -> tuple[NeighbourTable, LearnedSpace | None]:
    """The neighbour table, built in a learned space if the index has vectors that gain by one."""
    vectors = vectors_of(index)
    space = None if vectors is None else LearnedSpace.of(vectors)
    return NeighbourTable.of(DenseIndex.build(space.items()) if space else index), space


def vectors_of(index: AnyIndex) -> Array | None:
    embedding = index.embedding(index.item(0))
    return embedding.index.vectors if embedding else None


@compiled
def _rescored(
    vectors: Array, readers: Array, scales: Array, centred: Array, ids: Array, cosines: Array
) -> tuple[Array, Array]:
    """The shortlist's ids and blended scores, in their new order."""
    trust = _trust(vectors, ids[:NEAREST], cosines[:NEAREST])
    scores = _blend(_learned_scores(readers, scales, centred, ids), cosines, trust)
    order = in_order(scores)
    new_ids, new_scores = np.empty(len(ids), np.int64), np.empty(len(ids))
    for place, position in enumerate(order):
        new_ids[place], new_scores[place] = ids[position], scores[position]
    return new_ids, new_scores


@compiled_loosely
def _trust(vectors: Array, ids: Array, cosines: Array) -> float:
    """From 1 for a query that lies among its nearest results to 0 for one far outside them.

    Args:
        vectors: (n, d) the items, of length 1.
        ids, cosines: (k,) the nearest results, at least two, and the query's cosine with each.
    """
    total, count, squares = np.zeros(vectors.shape[1]), len(ids), 0.0
    for item in ids:
        vector = vectors[item]
        for axis in range(len(total)):
            total[axis] += vector[axis]
    for axis in range(len(total)):
        squares += total[axis] * total[axis]
    apart = 1 - (squares - count) / (count * (count - 1))
    if apart < 1e-6:
        return 0.0
    remoteness = (1 - mean_and_spread(cosines)[0]) / apart
    return min(max((NOT_TRUSTED - remoteness) / (NOT_TRUSTED - FULLY_TRUSTED), 0.0), 1.0)


@compiled_loosely
def _learned_scores(readers: Array, scales: Array, centred: Array, ids: Array) -> Array:
    """Proportional to these items' cosines in the space. `centred` is the query less the mean."""
    scores = np.empty(len(ids))
    for position, item in enumerate(ids):
        reader, total = readers[item], np.float32(0)
        for axis in range(len(centred)):
            total += np.float32(reader[axis]) * centred[axis]
        scores[position] = total * scales[item]
    return scores


@compiled
def _blend(learned: Array, cosines: Array, trust: float) -> Array:
    """trust * the learned scores + (1 - trust) * the cosines, each standardised."""
    blend = np.zeros(len(cosines))
    for scores, share in ((learned, trust), (cosines, 1 - trust)):
        mean, spread = mean_and_spread(scores)
        for position in range(len(scores)):
            blend[position] += share * (scores[position] - mean) / spread
    return blend
