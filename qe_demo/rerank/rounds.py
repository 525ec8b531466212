"""One round of expansion, kept whole so that every score can be traced to its pivots."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.rerank.diffusion import Diffusion
from qe_demo.rerank.pivot_graph import PivotGraph
from qe_demo.search.ranking import Ranking


class Ballots(NamedTuple):
    """v(z, x). A pivot's row holds its vote for itself, then for its table row in order."""

    shortlist: Array
    of_query: Array  # one for each item of the shortlist
    of_pivots: Array
    barred: Array  # items that get no votes: the query itself, and those marked wrong


@dataclass(frozen=True, eq=False)
class Round:
    """Arrays go by node: 0 is the query, and j is pivots[j - 1]."""

    graph: PivotGraph
    diffusion: Diffusion
    prior: Array  # y
    probabilities: Array  # w, the learned pivot probabilities
    weights: Array  # what each node's votes count for: u, and for the query the anchor too
    ballots: Ballots

    @property
    def pivots(self) -> Array:
        return self.graph.pivots

    def tally(self) -> tuple[Array, Array]:
        """Items and score(x) = sum_j u_j v(z_j, x): the shortlist first, the rest as voted for."""
        table = self.graph.table
        with table.scratch() as slots:
            return _tally(table.ids, self.pivots, self.weights, *self.ballots, slots)

    def votes_for(self, item: int) -> Array:
        """What each node adds to the item's score."""
        shortlist, of_query, of_pivots, barred = self.ballots
        from_pivots = (of_pivots * (self._candidates() == item)).sum(axis=1)
        votes = np.append(of_query[shortlist == item].sum(), from_pivots)
        return self.weights * votes * (item not in barred)

    def votes_from(self, node: int) -> Ranking:
        """What one node adds to each item's score, most first."""
        shortlist, of_query, of_pivots, barred = self.ballots
        cast = (
            (self._candidates()[node - 1], of_pivots[node - 1]) if node else (shortlist, of_query)
        )
        votes = Ranking(*cast).only(~np.isin(cast[0], barred))
        return votes.rescored(self.weights[node] * votes.scores.astype(float))

    def _candidates(self) -> Array:
        reach = self.ballots.of_pivots.shape[1] - 1
        return np.column_stack([self.pivots, self.graph.table.ids[self.pivots, :reach]])


@compiled
def _tally(
    ids: Array,
    pivots: Array,
    weights: Array,
    shortlist: Array,
    of_query: Array,
    of_pivots: Array,
    barred: Array,
    slots: Array,
) -> tuple[Array, Array]:
    room = 2 + min(len(ids), len(shortlist) + of_pivots.size)
    items, totals, count = np.empty(room, np.int64), np.zeros(room), 1  # slot 0 means none
    for position in range(len(shortlist)):
        items[count], slots[shortlist[position]] = shortlist[position], count
        totals[count] = weights[0] * of_query[position]
        count += 1
    for voter in range(len(pivots)):
        row, ballot, weight = ids[pivots[voter]], of_pivots[voter], weights[voter + 1]
        for column in range(len(ballot)):
            item = np.uint32(row[np.uint32(column - 1)] if column else pivots[voter])
            slot = slots[item]
            if not slot:
                slot = count
                items[slot], slots[item] = item, slot
                count += 1
            totals[np.uint32(slot)] += weight * ballot[column]
    for item in barred:
        totals[slots[item]] = 0
    for slot in range(1, count):
        slots[items[slot]] = 0
    return items[1:count], totals[1:count]
