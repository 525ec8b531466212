"""One round of expansion, kept whole so that every score can be traced to its pivots."""

from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.rerank.diffusion import Diffusion
from qe_demo.rerank.pivot_graph import PivotGraph
from qe_demo.search.ranking import Ranking, best


class Ballots(NamedTuple):
    """v(z, x): whom each node votes for, and how much."""

    shortlist: Array  # in the index's own order
    of_query: Array  # one for each item of the shortlist
    lists: Array  # a row for each pivot
    votes: Array  # one for each item of a list
    rows: Array  # where each pivot's are in `votes`
    barred: Array  # items that get no votes: the query itself, and those marked wrong


class Tally(NamedTuple):
    """The items that get votes, the shortlist first, and their scores."""

    items: Array
    totals: Array
    head_starts: Array  # how much of the first ones' scores is not from votes


class Round(NamedTuple):
    """Arrays go by node: 0 is the query, and j is pivots[j - 1]."""

    graph: PivotGraph
    diffusion: Diffusion
    prior: Array  # y
    probabilities: Array  # w, the learned pivot probabilities
    weights: Array  # what each node's votes count for: u, and for the query the anchor too
    ballots: Ballots
    tally: Tally

    @property
    def pivots(self) -> Array:
        return self.graph.pivots

    def ranking(self, top: int | None = None) -> Ranking:
        """The items that get votes, by score(x) = sum over j of u_j v(z_j, x).

        Ties follow the shortlist, and beyond it the order in which the votes are cast.
        """
        places, totals = best(self.tally.totals, top)
        return Ranking(self.tally.items[places], totals).only(totals > 0)

    def head_start_of(self, item: int) -> float:
        """The part of the query's vote for an item that is there to keep it near the top."""
        items, _, head_starts = self.tally
        return float(head_starts[items[: len(head_starts)] == item].sum())

    def votes_for(self, item: int) -> Array:
        """What each node adds to the item's score."""
        shortlist, of_query, lists, votes, rows, barred = self.ballots
        votes = np.append(of_query[shortlist == item].sum(), (votes[rows] * (lists == item)).sum(1))
        votes = self.weights * votes * (item not in barred)
        votes[0] += self.head_start_of(item)
        return votes

    def votes_from(self, node: int) -> Ranking:
        """What one node adds to each item's score, most first."""
        shortlist, of_query, lists, votes, rows, barred = self.ballots
        items, votes = (lists[node - 1], votes[rows[node - 1]]) if node else (shortlist, of_query)
        amounts = self.weights[node] * votes.astype(float)
        if not node:
            head_starts = self.tally.head_starts
            amounts[: len(head_starts)] += head_starts
        cast = Ranking(items, amounts).only(~np.isin(items, barred))
        return cast.rescored(cast.scores)
