"""Query expansion by diffusion over a mutual rank graph of pivots, then marginalisation.

The poster's symbols: z are the pivots, a the affinities, d the degrees, y the prior, and w the
probabilities. Ours: u are the weights, and v the votes. docs/method.md has the definition.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.rerank.affinity import (
    AFFINITIES,
    GAUSSIAN,
    MUTUAL_RANK,
    gaussian_affinity,
    mutual_rank_affinity,
)
from qe_demo.rerank.diffusion import Diffusion
from qe_demo.rerank.method import SHORTLIST, Method, Query, Result, setting
from qe_demo.rerank.pivot_graph import PivotGraph
from qe_demo.rerank.rounds import Ballots, Round
from qe_demo.search.ranking import Ranking, best
from qe_demo.search.table import NeighbourTable
from qe_demo.search.votes import mutual_vote, mutual_votes

PRIOR_DECAY = 1.25
RANK_OFFSET = 5


@dataclass(frozen=True)
class MutualRank(Method):
    takes_feedback = True

    m: int = setting(200, "Pivots (m)", "How many top results search again.", 1, 300)
    k: int = setting(20, "Neighbours (k)", "Pivots link if each is in the other's top k.", 1, 50)
    b: float = setting(
        1.0, "Mean (b)", "Low trusts the better rank, high the worse.", -8.0, 8.0, 0.5
    )
    alpha: float = setting(0.97, "Spread (α)", "How far probability flows.", 0.0, 0.99, 0.01)
    rounds: int = setting(2, "Rounds", "How often the pivots are chosen anew.", 1, 5)
    affinity: str = setting(MUTUAL_RANK, "Affinity", "What weighs a link.", choices=AFFINITIES)

    # What separates our method from the poster's, and the steps of the ablation.
    sharpness: float = 3.0  # the affinities' power
    self_loop: float = 0.25
    anchor: float = 0.05  # extra weight for the query's own votes
    prior_by_rank: bool = True  # or else by similarity
    divide_by_degree: bool = True
    votes: str = "smoothed"  # or "mutual", "rank", "similarity"

    @property
    def depth(self) -> int:
        return max(SHORTLIST, self.m)

    def rerank(self, query: Query) -> Result:
        if both := set(query.right) & set(query.wrong):
            raise UserError(f"Item {min(both)} is marked both right and wrong.")
        barred = np.array([*query.wrong, *([] if query.item is None else [query.item])], np.int64)
        right = np.array([item for item in query.right if item != query.item], np.int64)
        shortlist = query.first.top(self.depth)
        if query.wrong:
            shortlist = shortlist.only(~np.isin(shortlist.ids, barred))
        query_ranks = query.rank_from(shortlist)
        of_query = self._query_votes(shortlist, query_ranks)

        ranking, rounds = shortlist, []
        for remaining in reversed(range(self.rounds)):
            pivots = ranking.ids[: self.m]
            if len(right):
                others = pivots[~np.isin(pivots, right)]
                pivots = np.append(right, others[: max(self.m - len(right), 0)])
            votes = self._pivot_votes(query.table, pivots)
            lists = query.table.lists(pivots, votes.shape[1])
            graph = PivotGraph.of(query, shortlist, query_ranks, lists, self.k)
            ballots = Ballots(shortlist.ids, of_query, lists, votes, barred)
            rounds.append(self.learn(graph, self._prior(graph, len(right)), ballots))
            items, totals = rounds[-1].tally()
            slots, scores = best(totals, self.m if remaining else len(query.first.ids))
            ranking = Ranking(items[slots], scores).only(scores > 0)
        return Result(*ranking, tuple(rounds))

    def learn(self, graph: PivotGraph, prior: Array, ballots: Ballots) -> Round:
        if self.affinity == GAUSSIAN:
            affinities = gaussian_affinity(graph.squared_distances()) ** self.sharpness
        else:
            affinities = self._affinity_by_ranks[graph.ranks, graph.ranks_back]
        edges = graph.sources, graph.targets, affinities
        diffusion = Diffusion.over(len(graph), *edges, self.self_loop)
        probabilities = diffusion.limit(prior, self.alpha)
        weights = probabilities / diffusion.degrees if self.divide_by_degree else probabilities
        weights = weights / weights.sum()
        weights[0] += self.anchor
        return Round(graph, diffusion, prior, probabilities, weights, ballots)

    def under_each_affinity(self, done: Round) -> dict[str, Round]:
        """The same pivots, links and prior, diffused with each affinity."""
        relearn = {name: replace(self, affinity=name).learn for name in AFFINITIES}
        return {
            name: done if name == self.affinity else learn(done.graph, done.prior, done.ballots)
            for name, learn in relearn.items()
        }

    @cached_property
    def _affinity_by_ranks(self) -> Array:
        ranks = np.arange(self.k + 1).clip(1)  # there is no rank 0
        return mutual_rank_affinity(ranks[:, None], ranks, self.b) ** self.sharpness

    def _prior(self, graph: PivotGraph, confirmed: int) -> Array:
        """The query, and the confirmed pivots that follow it, count as much as the best pivot."""
        if self.prior_by_rank:
            prior = np.maximum(np.arange(len(graph), dtype=float) - confirmed, 1) ** -PRIOR_DECAY
        else:
            prior = np.nan_to_num(graph.query_scores).clip(0)
            prior += not prior.any()
            prior[: confirmed + 1] = prior.max()
        return prior / prior.sum()

    def _query_votes(self, shortlist: Ranking, query_ranks: Array) -> Array:
        ranks = np.arange(1, len(query_ranks) + 1)
        if self.votes == "similarity":
            return shortlist.scores.clip(0)
        if self.votes == "rank":
            return (1 / (RANK_OFFSET + ranks)).astype(np.float32)
        return mutual_vote(ranks, query_ranks)

    def _pivot_votes(self, table: NeighbourTable, pivots: Array) -> Array:
        if self.votes == "similarity":
            return np.insert(table.scores[pivots].clip(0), 0, 1, axis=1)
        if self.votes == "rank":
            ballot = 1 / (RANK_OFFSET + np.arange(table.width + 1, dtype=np.float32))
            return np.tile(ballot, (len(pivots), 1))
        if self.votes == "mutual":
            return mutual_votes(table.ids, pivots)
        return table.votes.take(pivots, axis=0)


POSTER = MutualRank(
    m=100,
    k=10,
    alpha=0.9,
    rounds=1,
    sharpness=1.0,
    self_loop=0.0,
    anchor=0.0,
    prior_by_rank=False,
    divide_by_degree=False,
    votes="rank",
)
