"""Diffusion on the mutual k-NN graph of the whole database (Iscen 2017)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from qe_demo.rerank.cosine_scale import CosineScale
from qe_demo.rerank.method import FirstStage, Method, Ranking, setting
from qe_demo.rerank.settings import Grid
from qe_demo.search.table import NeighbourTable

POWER = 3
ITERATIONS = 20
KEPT_GRAPHS = 4  # one for each k of the grid


@dataclass(frozen=True)
class DatabaseDiffusion(Method):
    """Solve (I - alpha S) f = y by conjugate gradients, y being the query's nearest items."""

    grid: ClassVar[Grid] = {
        ("k", "seeds"): [(5, 1), (5, 3), (10, 2), (10, 5), (20, 3), (20, 10), (50, 5), (50, 10)],
        "alpha": (0.7, 0.9, 0.99),
    }

    k: int = setting(
        50, "Neighbours (k)", "Edges join mutual neighbours within k.", low=2, high=200
    )
    seeds: int = setting(10, "Seeds", "How many top results start the diffusion.", low=1, high=100)
    alpha: float = setting(
        0.99, "Spread (α)", "How far the scores travel.", low=0.0, high=0.99, step=0.01
    )

    @property
    def depth(self) -> int:
        return max(super().depth, self.seeds)

    def rerank(self, stage: FirstStage) -> Ranking:
        from scipy.sparse.linalg import LinearOperator, cg

        # Its normalisation cancels any factor, and small scores serve it better as they are.
        cosines = CosineScale.of(stage)._replace(power=1)
        graph = stage.table.derived(_normalised_graph, self.k, cosines, kept=KEPT_GRAPHS)
        seeds, start = stage.first.top(self.seeds), np.zeros(len(stage.table), np.float32)
        start[seeds.ids] = cosines(seeds.scores).clip(0) ** POWER
        others = np.arange(len(start)) != stage.item  # the query is not a node
        system = LinearOperator(graph.shape, lambda f: f - self.alpha * (graph @ f) * others, "f4")
        scores = cg(system, start, rtol=1e-6, maxiter=ITERATIONS)[0]
        reached = np.flatnonzero(scores > 0)
        return stage.summed(reached, scores[reached])


def _normalised_graph(table: NeighbourTable, k: int, cosines: CosineScale) -> Any:
    """S = D^-1/2 A D^-1/2, sparse. An item counts as the first of its own k neighbours."""
    from scipy.sparse import csr_array, diags_array

    ids, scores = table.neighbours(slice(None), k - 1), cosines(table.scores[:, : k - 1])
    rows = np.arange(len(table) + 1) * ids.shape[1]
    edges = (scores.clip(0).ravel() ** POWER, ids.flatten(), rows)
    nearest = csr_array(edges, shape=(len(table), len(table)))
    mutual = nearest.minimum(nearest.T)
    scale = diags_array(mutual.sum(axis=1).clip(1e-30) ** -0.5)
    return scale @ mutual @ scale
