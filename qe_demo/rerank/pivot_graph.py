"""The graph over a query and its pivots: two nodes are joined if each is in the other's top k."""

from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.search.table import Rows


class QueryList(NamedTuple):
    """What the graph knows of the query."""

    shortlist: Array  # (s,) a pivot that it lacks does not see the query
    scores: Array
    columns: Array  # in each of those items' rows of the table, the entries that precede the query


class PivotGraph(NamedTuple):
    """Node 0 is the query and node j is pivots[j - 1]. Edges go both ways, sorted by source."""

    lists: Array  # a row for each pivot: itself, and then whom it sees
    query_scores: Array  # per node; 0 for the query, and beyond the shortlist
    sources: Array
    targets: Array
    ranks: Array  # of the target among the nodes, as the source sees them, from 1
    ranks_back: Array

    @property
    def pivots(self) -> Array:
        return self.lists[:, 0]

    @property
    def size(self) -> int:
        return len(self.query_scores)


@compiled
def pivot_graph(lists: Array, query: QueryList, k: int, node_of: Array) -> PivotGraph:
    """`node_of` is (n,) zeros, which are zeros again afterwards."""
    for pivot in range(len(lists)):
        node_of[lists[pivot, 0]] = pivot + 1
    nearest, query_scores = _nearest_nodes(lists, query, k, node_of)
    for pivot in range(len(lists)):
        node_of[lists[pivot, 0]] = 0
    return PivotGraph(lists, query_scores, *_mutual_edges(nearest))


@compiled
def squared_distances(graph: PivotGraph, table: Rows) -> Array:
    """2 - 2 * similarity along each edge, the similarity being the mean of both directions."""
    both, most = np.empty(len(graph.sources)), 2.0  # another engine's scores may pass 1
    for edge in range(len(both)):
        source, target = graph.sources[edge], graph.targets[edge]
        if source and target:
            one, other = graph.lists[source - 1, 0], graph.lists[target - 1, 0]
            both[edge] = _listed_score(table, one, other) + _listed_score(table, other, one)
        else:
            both[edge] = 2 * graph.query_scores[source + target]
        most = max(most, both[edge])
    for edge in range(len(both)):
        both[edge] = most - both[edge]
    return both


@compiled
def _listed_score(table: Rows, item: int, neighbour: int) -> float:
    column = 0
    while column < table.ids.shape[1] - 1 and table.ids[item, column] != neighbour:
        column += 1
    return np.float64(table.scores[item, column])


@compiled
def _nearest_nodes(lists: Array, query: QueryList, k: int, node_of: Array) -> tuple[Array, Array]:
    """Walk down the query's list and each pivot's, and note the first k entries that are nodes.

    Args:
        lists: (m, 1 + reach) each pivot, followed by its neighbours in order.
        k: How many nodes a node may see.
        node_of: (n,) each item's node, or 0.

    Returns:
        (1 + m, k + 1) nodes, nearest first, each row ended by -1; and the (1 + m,) query's scores.
    """
    size, length = len(lists) + 1, lists.shape[1]
    nearest, found = np.empty((size, k + 1), np.int32), 0
    query_columns, query_scores = np.zeros(size, np.int64), np.zeros(size)
    for position in range(len(query.shortlist)):
        node = node_of[query.shortlist[position]]
        if node:
            query_columns[node] = 1 + query.columns[position]
            query_scores[node] = query.scores[position]
            if found < k:
                nearest[0, found] = node
                found += 1
    nearest[0, found] = -1
    for node in range(1, size):
        pivot, column, count = np.uint64(node - 1), np.uint64(1), np.uint64(0)
        for is_to_query in (True, False):  # two tight loops are quicker than one that asks
            end = min(query_columns[node], length) if is_to_query else length
            while column < end and count < k:
                nearest[node, count] = other = node_of[np.uint32(lists[pivot, column])]
                count += np.uint64(other > 0)  # cheaper than a branch that cannot be predicted
                column += np.uint64(1)
            if is_to_query and column == query_columns[node] and count < k:
                nearest[node, count] = 0
                count += np.uint64(1)
        nearest[node, count] = -1
    return nearest, query_scores


@compiled
def _mutual_edges(nearest: Array) -> tuple[Array, Array, Array, Array]:
    """The pairs of nodes that see each other, once in each direction and sorted by source.

    Args:
        nearest: (nodes, k + 1) as `_nearest_nodes` returns it.

    Returns:
        Sources, targets, the target's rank for the source, and the reverse. Ranks start at 1.
    """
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
