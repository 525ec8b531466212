"""The pivots that matter most, and what the method learns about them under each affinity."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from qe_demo.arrays import Array
from qe_demo.explain.chains import Chains
from qe_demo.explain.items import Comparison, ShownItem
from qe_demo.metrics.judged import JudgedRanking
from qe_demo.rerank.mutual_rank import MutualRank
from qe_demo.rerank.rounds import Round

LIKELIEST, MOST_NODES = 26, 36
PLAYED_STEPS = (0, 1, 2, 3, 5, 8, 12, 20, 35, 60)


@dataclass(frozen=True, eq=False)
class Trial:
    """The whole method, run with one affinity at that affinity's own settings."""

    method: MutualRank
    ranking: JudgedRanking
    round: Round  # the one that is shown
    average_precision: float | None  # among the allowed items

    def node_of(self, item: int) -> int | None:
        return next((1 + int(at) for at in np.flatnonzero(self.round.pivots == item)), None)


@dataclass(frozen=True, eq=False)
class Learned:
    """One affinity's graph. An item that is no pivot in it has no links, and the prior 0."""

    k: int
    links: Array  # (links, 2) nodes, once in each direction
    affinities: Array  # by link
    prior: Array  # by node
    probabilities: Array
    steps: dict[int | str, Array]  # the probabilities on their way, from step 0 to "∞"
    average_precision: float | None
    wrong_share: float | None  # of all the pivots' votes, held by wrong ones
    wrong_share_if_equal: float | None  # the same, if every pivot were trusted alike

    @classmethod
    def of(cls, trial: Trial, items: Sequence[int]) -> "Learned":
        round_, ranking, graph = trial.round, trial.ranking, trial.round.graph
        own = np.array([0, *(trial.node_of(item) or -1 for item in items)])
        shown_as = np.full(graph.size, -1)
        shown_as[own[own >= 0]] = np.flatnonzero(own >= 0)
        links = shown_as[np.column_stack([graph.sources, graph.targets])]
        is_shown = (links >= 0).all(axis=1)

        def shown(by_node: Array) -> Array:
            return np.where(own >= 0, by_node[own], 0)

        def wrong_share(weights: Array) -> float | None:
            return ranking.wrong_share(round_, weights) if ranking.verdicts else None

        flow = islice(
            round_.diffusion.steps(round_.prior, trial.method.alpha), PLAYED_STEPS[-1] + 1
        )
        steps: dict[int | str, Array] = {
            n: shown(w) for n, w in enumerate(flow) if n in PLAYED_STEPS
        }
        return cls(
            k=trial.method.k,
            links=links[is_shown],
            affinities=round_.diffusion.affinities[is_shown],
            prior=shown(round_.prior),
            probabilities=shown(round_.probabilities),
            steps=steps | {"∞": shown(round_.probabilities)},
            average_precision=trial.average_precision,
            wrong_share=wrong_share(round_.weights),
            wrong_share_if_equal=wrong_share(np.ones(graph.size)),
        )


@dataclass(frozen=True, eq=False)
class PivotGraphs:
    """Node 0 is the query, and node j is pivots[j - 1]."""

    round: int  # from 1
    rounds: int
    pivot_count: int  # of which `pivots` are the likeliest, and those on the way to the rescued
    pivots: list[ShownItem]
    ways: Array  # (links, 2) nodes: the steps of those ways
    learned: dict[str, Learned]  # by affinity
    affinity: str  # the one that made the ranking

    @classmethod
    def of(
        cls,
        comparison: Comparison,
        trials: Mapping[str, Trial],
        affinity: str,
        chains: Chains,
        rescued: Sequence[int],
    ) -> "PivotGraphs":
        used = trials[affinity]
        items = dict.fromkeys(_likeliest(trials.values()))
        steps: list[tuple[int | None, int]] = []
        for item in rescued:
            way = chains.to(item)
            if len(items.keys() | way) <= MOST_NODES:
                items |= dict.fromkeys(way)
                steps += zip([None, *way], way, strict=False)
        node_of = {None: 0} | {item: node for node, item in enumerate(items, 1)}
        return cls(
            round=1 + [each is used.round for each in used.ranking.rounds].index(True),
            rounds=len(used.ranking.rounds),
            pivot_count=len(used.round.pivots),
            pivots=list(map(comparison.item, items)),
            ways=np.array([(node_of[a], node_of[b]) for a, b in steps], int).reshape(-1, 2),
            learned={name: Learned.of(trial, list(items)) for name, trial in trials.items()},
            affinity=affinity,
        )


def _likeliest(trials: Iterable[Trial]) -> list[int]:
    """Taken from each affinity in turn, so that neither is shown at its best only."""
    orders = [t.round.pivots[np.argsort(-t.round.probabilities[1:], kind="stable")] for t in trials]
    in_turn = chain.from_iterable(zip_longest(*(order.tolist() for order in orders)))
    return list(dict.fromkeys(item for item in in_turn if item is not None))[:LIKELIEST]
