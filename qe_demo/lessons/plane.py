"""Collections of points in the plane, searched by the distances that the picture shows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qe_demo.arrays import Array
from qe_demo.metrics.judged import JudgedRanking
from qe_demo.rerank.method import Baseline, FirstStage, Method
from qe_demo.search.ranking import Ranking, best
from qe_demo.search.table import NeighbourTable
from qe_demo.sources.truth import Judgement

HORIZON = 30  # the distance at which the similarity would reach 0, far outside any scene


@dataclass(frozen=True, eq=False)
class Scene:
    """The query is at the origin, and the first `relevant` points show its object."""

    points: Array
    relevant: int

    @classmethod
    def of(cls, views: Array, *others: Array) -> "Scene":
        return cls(np.vstack([views, *others]), len(views))

    def nearest(self, point: Array) -> Ranking:
        squared = np.square(self.points - point).sum(axis=1)
        return best((1 - squared / HORIZON**2).astype(np.float32))

    @cached_property
    def stage(self) -> FirstStage:
        table = NeighbourTable.build(enumerate(map(self.nearest, self.points)), len(self.points))
        return FirstStage(self.nearest(np.zeros(2)), table)

    def ranked(self, method: Method) -> JudgedRanking:
        return self._judged(method, self.stage)

    def ranked_from(self, point: Array) -> JudgedRanking:
        """A plain search with another point in place of the query."""
        return self._judged(Baseline(), replace(self.stage, first=self.nearest(point)))

    def top(self, ranking: JudgedRanking) -> Array:
        """As many results as there are views to find."""
        return ranking.ids[: self.relevant]

    def _judged(self, method: Method, stage: FirstStage) -> JudgedRanking:
        return JudgedRanking.of(method, stage, Judgement(np.arange(self.relevant), np.arange(0)))


def disc(count: int, centre: tuple[float, float], radius: float) -> Array:
    """Evenly spread points, as in a sunflower."""
    steps = np.arange(count) + 0.5
    points = radius * np.sqrt(steps / count) * np.exp(2.39996j * steps)
    return np.column_stack([points.real, points.imag]) + centre


def trail(count: int, length: float, bend: float) -> Array:
    """Views that change little by little as they lead away from the query."""
    x = length * np.linspace(0.1, 1, count)
    return np.column_stack([x, bend * x**2 + 0.3 * np.sin(2.4 * np.arange(count))])
