"""Average query expansion (Chum 2007) and its weighted form (Radenović 2019)."""

from dataclasses import dataclass

import numpy as np

from qe_demo.arrays import Array, unit
from qe_demo.rerank.method import SHORTLIST, Method, Query, Result, setting, summed
from qe_demo.search.dense import DenseIndex


@dataclass(frozen=True)
class AverageExpansion(Method):
    """Search again with q + sum of [s(q, z)]+ ** power * z over the top k results z."""

    k: int = setting(10, "Results averaged (k)", "How many top results join the query.", 1, 100)
    power: float = setting(0.0, "Power", "Higher trusts only the most similar.", 0.0, 10.0, 0.5)

    @property
    def depth(self) -> int:
        return max(SHORTLIST, self.k)

    def weights(self, query: Query) -> Array:
        return query.first.scores[: self.k].clip(0) ** self.power

    def expanded(self, query: Query, index: DenseIndex) -> Array:
        return unit(
            query.descriptor + self.weights(query) @ index.vectors[query.first.ids[: self.k]]
        )

    def rerank(self, query: Query) -> Result:
        if isinstance(index := query.index, DenseIndex):
            found = index.search(self.expanded(query, index), len(query.first.ids) + 1)
            return Result(*found.without(query.item))
        pivots, weights = query.first.ids[: self.k], self.weights(query)
        # Without vectors, a pivot's similarities are its table row, and 1 to itself.
        first, table = query.first.top(SHORTLIST), query.table
        ids = [first.ids, pivots, table.ids[pivots].ravel()]
        votes = [first.scores, weights, (weights[:, None] * table.scores[pivots]).ravel()]
        return summed(query, np.concatenate(ids), np.concatenate(votes) / (1 + weights.sum()))
