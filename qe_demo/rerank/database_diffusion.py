"""Diffusion on the mutual k-NN graph of the whole database (Iscen 2017)."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from qe_demo.rerank.method import Method, Query, Result, setting, summed
from qe_demo.search.table import NeighbourTable

POWER = 3
ITERATIONS = 20

_last_graph: WeakKeyDictionary[NeighbourTable, tuple[int, Any]] = WeakKeyDictionary()


@dataclass(frozen=True)
class DatabaseDiffusion(Method):
    """Solve (I - alpha S) f = y by conjugate gradients, y being the query's nearest items."""

    k: int = setting(50, "Neighbours (k)", "Edges join mutual neighbours within k.", 2, 200)
    seeds: int = setting(10, "Seeds", "How many top results start the diffusion.", 1, 100)
    alpha: float = setting(0.99, "Spread (α)", "How far the scores travel.", 0.0, 0.99, 0.01)

    def rerank(self, query: Query) -> Result:
        from scipy.sparse.linalg import LinearOperator, cg

        graph = self._graph(query.table)
        seeds, start = query.first.top(self.seeds), np.zeros(len(query.table), np.float32)
        start[seeds.ids] = seeds.scores.clip(0) ** POWER
        others = np.arange(len(start)) != query.item  # the query is not a node
        system = LinearOperator(graph.shape, lambda f: f - self.alpha * (graph @ f) * others, "f4")
        scores = cg(system, start, rtol=1e-6, maxiter=ITERATIONS)[0]
        reached = np.flatnonzero(scores > 0)
        return summed(query, reached, scores[reached])

    def _graph(self, table: NeighbourTable) -> Any:
        """S = D^-1/2 A D^-1/2, sparse. An item counts as the first of its own k neighbours."""
        from scipy.sparse import csr_array, diags_array

        k, graph = _last_graph.get(table, (0, None))
        if k != self.k:
            ids, scores = table.ids[:, : self.k - 1], table.scores[:, : self.k - 1]
            rows = np.arange(len(table) + 1) * ids.shape[1]
            edges = (scores.clip(0).ravel() ** POWER, ids.flatten(), rows)
            nearest = csr_array(edges, shape=(len(table), len(table)))
            mutual = nearest.minimum(nearest.T)
            scale = diags_array(mutual.sum(axis=1).clip(1e-30) ** -0.5)
            graph = scale @ mutual @ scale
            _last_graph[table] = self.k, graph
        return graph
