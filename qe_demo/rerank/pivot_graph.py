"""The graph over a query and its pivots: two nodes are joined if each is in the other's top k."""

from dataclasses import dataclass

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.rerank.method import Query
from qe_demo.search.ranking import Ranking
from qe_demo.search.table import NeighbourTable


@dataclass(frozen=True, eq=False)
class PivotGraph:
    """Node 0 is the query and node j is pivots[j - 1]. Edges go both ways, sorted by source."""

    table: NeighbourTable
    pivots: Array
    query_scores: Array  # per node; NaN for the query, and beyond the shortlist
    sources: Array
    targets: Array
    ranks: Array  # of the target among the nodes, as the source sees them, from 1
    ranks_back: Array

    @classmethod
    def of(
        cls, query: Query, shortlist: Ranking, query_ranks: Array, lists: Array, k: int
    ) -> "PivotGraph":
        """`query_ranks` is r(q|x) for the shortlist; `lists` has each pivot and whom it sees."""
        table, own = query.table, -1 if query.item is None else query.item
        with table.scratch() as nodes:
            nearest, scores = _nearest(lists, *shortlist, query_ranks, own, k, nodes)
        return cls(table, lists[:, 0], scores, *_mutual(nearest))

    def __len__(self) -> int:
        return len(self.pivots) + 1

    def squared_distances(self) -> Array:
        """2 - 2 * similarity along each edge, the similarity being the mean of both directions."""
        similarities = np.zeros((len(self), len(self)))
        similarities[1:, 1:] = self.table.one_way_similarities(self.pivots)
        similarities[0] = similarities[:, 0] = self.query_scores
        both = similarities[self.sources, self.targets] + similarities[self.targets, self.sources]
        return (max(2, both.max(initial=0)) - both).clip(0)  # another engine's scores may pass 1


@compiled
def _nearest(
    lists: Array,
    shortlist: Array,
    shortlist_scores: Array,
    query_ranks: Array,
    own: int,
    k: int,
    nodes: Array,
) -> tuple[Array, Array]:
    """Each node's k nearest nodes, then -1s."""
    size = len(lists) + 1
    nearest, query_scores = np.full((size, k + 1), -1, np.int32), np.full(size, np.nan)
    query_place = np.zeros(size, np.int64)
    for node in range(1, size):
        nodes[lists[node - 1, 0]] = node
    found = 0
    for position in range(len(shortlist)):
        seen = nodes[shortlist[position]]
        if seen:
            query_place[seen] = query_ranks[position]
            query_scores[seen] = shortlist_scores[position]
            if found < k:
                nearest[0, found] = seen
                found += 1
    for node in range(1, size):
        row, line = lists[node - 1, 1:], nearest[node]
        found, place = 0, 1
        for column in range(len(row) + 1):
            if column < len(row) and row[column] == own:
                continue
            if place == query_place[node] and found < k:
                line[found] = 0
                found += 1
            if found >= k or column == len(row):
                break
            other = nodes[np.uint32(row[column])]
            line[found] = other
            found += other > 0  # cheaper than a branch that cannot be predicted
            place += 1
        line[found] = -1
    for pivot in lists[:, 0]:
        nodes[pivot] = 0
    return nearest, query_scores


@compiled
def _mutual(nearest: Array) -> tuple[Array, Array, Array, Array]:
    size, rank = len(nearest), np.zeros((len(nearest), len(nearest)), np.uint16)
    for node in range(size):
        for column in range(nearest.shape[1]):
            if nearest[node, column] < 0:
                break
            rank[np.uint32(nearest[node, column]), node] = column + 1
    edges, count = np.empty((4, nearest.size), np.int64), np.uint64(0)
    for node in range(size):
        for column in range(nearest.shape[1]):
            if nearest[node, column] < 0:
                break
            other = np.uint32(nearest[node, column])
            rank_back = rank[node, other]
            edges[0, count] = node
            edges[1, count] = other
            edges[2, count] = column + 1
            edges[3, count] = rank_back
            count += np.uint64(rank_back > 0)
    return edges[0, :count], edges[1, :count], edges[2, :count], edges[3, :count]
