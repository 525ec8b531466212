"""Database-side augmentation: each item is replaced by a sum over its neighbours."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from qe_demo.arrays import Array
from qe_demo.rerank.cosine_scale import CosineScale
from qe_demo.rerank.method import FirstStage, Method, Ranking, setting
from qe_demo.rerank.settings import Grid
from qe_demo.rerank.sharing import shared
from qe_demo.search.dense import DenseIndex
from qe_demo.search.ranking import best
from qe_demo.search.table import NeighbourTable

BLOCK = 4096  # items that are summed at a time
KEPT = 24  # settings whose lengths are kept


@dataclass(frozen=True)
class DatabaseAugmentation(Method):
    """Rank by q . unit(x + sum of [s(x, z)]+ ** power * z over x's k nearest z).

    The product is linear, so the same sum over the query's scores gives it without new vectors.
    """

    grid: ClassVar[Grid] = {"k": (1, 2, 3, 5, 10, 20), "power": (0.0, 1.0, 3.0, 6.0)}

    k: int = setting(10, "Neighbours (k)", "How many join each item.", low=1, high=100)
    power: float = setting(
        0.0, "Power", "Higher trusts only the most similar.", low=0.0, high=10.0, step=0.5
    )

    def rerank(self, stage: FirstStage) -> Ranking:
        table, embedding = stage.table, stage.embedding
        scores = shared(("all scores", table), partial(_all_scores, stage))
        weights = CosineScale.of(stage)(table.scores[:, : self.k]).clip(0) ** self.power
        sums = scores + (weights * scores[table.neighbours(slice(None), self.k)]).sum(axis=1)
        if embedding:
            lengths = table.derived(_lengths, embedding.index, self.k, self.power, kept=KEPT)
        else:
            lengths = 1 + weights.sum(axis=1)
        return best(sums / lengths, stage.top and stage.top + 1).without(stage.item)


def _all_scores(stage: FirstStage) -> Array:
    """By item. What another engine has not returned gets its lowest score."""
    found = stage.first
    if embedding := stage.embedding:
        found = embedding.index.search(embedding.query, None)
    elif stage.index:
        found = stage.index.search(stage.descriptor, None)
    scores = np.full(len(stage.table), found.scores[-1], np.float32)
    scores[found.ids] = found.scores
    return scores


def _lengths(table: NeighbourTable, index: DenseIndex, k: int, power: float) -> Array:
    """Of the augmented vectors."""
    lengths = np.empty(len(table), np.float32)
    for start in range(0, len(table), BLOCK):
        block = slice(start, start + BLOCK)
        sums = index.vectors[block].copy()
        for ids, scores in zip(table.neighbours(block, k).T, table.scores[block].T, strict=False):
            sums += scores.clip(0)[:, None] ** power * index.vectors[ids]
        lengths[block] = np.linalg.norm(sums, axis=1)
    return lengths.clip(1e-12)
