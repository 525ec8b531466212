"""Query expansion by diffusion over a mutual rank graph of pivots, then marginalisation.

The poster's symbols: z are the pivots, a the affinities, d the degrees, y the prior, and w the
probabilities. Ours: u are the weights, and v the votes. docs/method.md has the definition.
"""

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from qe_demo.errors import UserError
from qe_demo.rerank.affinity import AFFINITIES, GAUSSIAN, MUTUAL_RANK, mutual_rank_affinity
from qe_demo.rerank.expansion import Recipe, Search, expand
from qe_demo.rerank.first_stage import LEARNED, PLAIN
from qe_demo.rerank.lead import leader_count
from qe_demo.rerank.method import SHORTLIST, FirstStage, Method, Ranking, setting, space_setting
from qe_demo.rerank.query_places import on_the_tables_scale
from qe_demo.rerank.rounds import Round
from qe_demo.rerank.voting import BY_RANK, SMOOTHED, Voting

PRIOR_DECAY = 1.25


@dataclass(frozen=True, kw_only=True)
class Design:
    """What separates our method from the poster's. The ablation changes one at a time."""

    sharpness: float = 3.0  # the power that affinities are raised to
    self_loop: float = 0.25  # each node's affinity with itself
    anchor: float = 0.05  # extra weight for the query's own votes
    prior_by_rank: bool = True  # or else by similarity to the query
    divide_by_degree: bool = True  # whether a weight is the probability per link
    voting: Voting = SMOOTHED
    calibrated: bool = True  # whether the query's scores are put on the table's scale
    head_start: float = 0.3  # for the first stage's best; with any, the very best stays first
    mutual_rank_k: int = 20  # each affinity's best k
    gaussian_k: int = 5

    def __post_init__(self) -> None:
        if not isinstance(self.voting, Voting):
            raise UserError(f"voting must be one of qe_demo.rerank.voting, not {self.voting!r}.")
        if not (self.sharpness > 0 and min(self.self_loop, self.anchor, self.head_start) >= 0):
            raise UserError(
                "sharpness must be above 0, and self_loop, anchor and head_start at least 0."
            )


@dataclass(frozen=True)
class MutualRank(Method):
    takes_feedback = True

    m: int = setting(200, "Pivots (m)", "How many top results search again.", low=1, high=300)
    k: int = setting(
        20, "Neighbours (k)", "Pivots link if each is in the other's top k.", low=1, high=50
    )
    b: float = setting(
        1.0, "Mean (b)", "Low trusts the better rank, high the worse.", low=-8.0, high=8.0, step=0.5
    )
    alpha: float = setting(
        0.97, "Spread (α)", "How far probability flows.", low=0.0, high=0.99, step=0.01
    )
    rounds: int = setting(2, "Rounds", "How often the pivots are chosen anew.", low=1, high=5)
    affinity: str = setting(MUTUAL_RANK, "Affinity", "What weighs a link.", choices=AFFINITIES)
    design: Design = field(default_factory=Design)
    _: KW_ONLY
    space: str = space_setting(LEARNED)

    def with_settings(self, **settings: Any) -> Self:
        """Another affinity brings its own best k, unless one is given."""
        if (affinity := settings.get("affinity", self.affinity)) != self.affinity:
            best_k = self.design.gaussian_k if affinity == GAUSSIAN else self.design.mutual_rank_k
            settings = {"k": best_k} | settings
        return super().with_settings(**settings)

    @property
    def depth(self) -> int:
        return max(SHORTLIST, self.m)

    def rerank(self, stage: FirstStage) -> Ranking:
        if stage.top and stage.top <= self.m:  # handing a round to Python would take longer
            return self._expanded(stage, 0)[0]
        return self._expanded(stage, 1)[1][0].ranking(stage.top)

    def trace(self, stage: FirstStage) -> tuple[Round, ...]:
        return tuple(self._expanded(stage, int(self.rounds))[1])

    def _expanded(self, stage: FirstStage, kept: int) -> tuple[Ranking, list[Round]]:
        if both := set(stage.right) & set(stage.wrong):
            raise UserError(f"Item {min(both)} is marked both right and wrong.")
        if not len(stage.first.ids):
            return stage.first, []
        stage = stage.in_space(self.space)
        table, search = stage.table, self._search(stage)
        with table.scratch() as zeros:
            return expand(table.rows, search, self._recipe, zeros, kept)

    def _search(self, stage: FirstStage) -> Search:
        right = np.array([item for item in stage.right if item != stage.item], np.int64)
        barred = np.array([*stage.wrong, *([] if stage.item is None else [stage.item])], np.int64)
        shortlist, plain = stage.first.top(self.depth), stage.plain or stage.first
        leaders = leader_count(plain.scores) if self.design.head_start else 0
        plain = plain.top(max(self.depth, leaders))  # there may be hundreds of copies
        if stage.wrong:
            shortlist, plain = (
                each.only(~np.isin(each.ids, barred)) for each in (shortlist, plain)
            )
            leaders = leader_count(plain.scores) if leaders and len(plain.ids) else 0
        if self.design.calibrated and not stage.plain:
            shortlist = on_the_tables_scale(shortlist, stage.table)
        return Search(_widened(shortlist), _widened(plain), leaders, stage.own, right, barred)

    @cached_property
    def _recipe(self) -> Recipe:
        """Each value has one type, since the loop would be compiled again for another."""
        design, affinities, priors = self.design, np.empty((0, 0)), np.empty(0)
        if self.affinity == MUTUAL_RANK:
            ranks = np.arange(self.k + 1).clip(1)  # there is no rank 0
            affinities = mutual_rank_affinity(ranks[:, None], ranks, self.b) ** design.sharpness
        if design.prior_by_rank:
            priors = np.arange(self.m + 1).clip(1) ** -PRIOR_DECAY
        return Recipe(
            m=int(self.m),
            k=int(self.k),
            rounds=int(self.rounds),
            alpha=float(self.alpha),
            sharpness=float(design.sharpness),
            self_loop=float(design.self_loop),
            anchor=float(design.anchor),
            head_start=float(design.head_start),
            divide_by_degree=bool(design.divide_by_degree),
            voting=int(design.voting),
            affinities=affinities,
            priors=priors,
        )


def _widened(ranking: Ranking) -> Ranking:
    return Ranking(ranking.ids.astype(np.int64), ranking.scores.astype(np.float64))


POSTER = MutualRank(
    m=100,
    k=10,
    alpha=0.9,
    rounds=1,
    space=PLAIN,
    design=Design(
        sharpness=1.0,
        self_loop=0.0,
        anchor=0.0,
        prior_by_rank=False,
        divide_by_degree=False,
        voting=BY_RANK,
        calibrated=False,
        head_start=0.0,
        mutual_rank_k=10,
        gaussian_k=10,
    ),
)
