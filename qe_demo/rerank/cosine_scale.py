"""Scores on the scale of cosines, for the peers that raise them to powers or make distances.

A best neighbour scores about 0.05 with ASMK*, and its cube is as good as nothing beside the
query's own weight of 1. Another engine's scores may be far above 1, or all negative.
"""

from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.rerank.method import FirstStage
from qe_demo.search.table import NeighbourTable

TYPICAL_BEST = 0.5  # where an item's best neighbour is put
LOWEST_BEST = 0.25  # a table whose best neighbours score less does not hold cosines
SAMPLE = 2000  # rows that are read


class CosineScale(NamedTuple):
    """s -> ((s - low) / (high - low)) ** power, which keeps every order."""

    low: float = 0
    high: float = 1
    power: float = 1

    @classmethod
    def of(cls, stage: FirstStage) -> "CosineScale":
        """Vectors give cosines already. Otherwise the neighbour table decides."""
        if stage.index and stage.index.embedding(stage.descriptor):
            return cls()
        return stage.table.derived(_fitted)

    def __call__(self, scores: Array) -> Array:
        if self == CosineScale():
            return scores
        return ((scores - self.low) / (self.high - self.low)).clip(0) ** self.power


def _fitted(table: NeighbourTable) -> CosineScale:
    scores = table.scores[:: max(1, len(table) // SAMPLE)]
    if not scores.size or scores.min() == scores.max():
        return CosineScale()
    best, scale = scores[:, 0], CosineScale()
    if best.max() <= 0 or scores.min() < -1.001:  # negated distances, say
        scale = CosineScale(float(scores.min()), max(0.0, float(best.max())))
    elif best.max() > 1.001:
        scale = CosineScale(high=float(best.max()))
    typical = float(np.median(scale(best)))
    if 0 < typical < LOWEST_BEST:
        return scale._replace(power=float(np.log(TYPICAL_BEST) / np.log(typical)))
    return scale
