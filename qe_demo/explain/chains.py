"""The way from the query to an item, from pivot to pivot."""

from dataclasses import dataclass

import numpy as np

from qe_demo.arrays import Array
from qe_demo.rerank.rounds import Round

HOP = 4  # added to each link's two ranks, so that a way does not take many tiny steps
UNLINKED = 10_000


@dataclass(frozen=True, eq=False)
class Chains:
    """Shortest paths over a round's links, each as long as its two ranks and HOP together.

    A group of pivots without a link to the query is entered at its best baseline result.
    """

    round: Round
    previous: Array  # by node, the one before it

    @classmethod
    def of(cls, round_: Round, baseline_ranks: Array) -> "Chains":
        graph = round_.graph
        lengths = np.full((graph.size, graph.size), np.inf)
        lengths[0, 1:] = UNLINKED * (1.0 + baseline_ranks[round_.pivots])
        lengths[graph.sources, graph.targets] = graph.ranks + graph.ranks_back + HOP
        distances, previous = lengths[0].copy(), np.zeros(graph.size, int)
        distances[0] = 0
        while (shorter := (via := distances[:, None] + lengths).min(axis=0) < distances).any():
            previous[shorter] = via.argmin(axis=0)[shorter]
            distances[shorter] = via.min(axis=0)[shorter]
        return cls(round_, previous)

    def to(self, item: int) -> list[int]:
        """The items after the query, ending with this one; none if it gets no votes.

        An item that is no pivot is reached through the node that votes most for it.
        """
        pivots, votes = self.round.pivots.tolist(), self.round.votes_for(item)
        if not votes.any():
            return []
        node = 1 + pivots.index(item) if item in pivots else votes.argmax()
        way = [] if item in pivots else [int(item)]
        while node:
            way.append(pivots[node - 1])
            node = self.previous[node]
        return way[::-1]
