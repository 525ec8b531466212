"""Diffusion of probability over a weighted graph (Zhou 2003), in the poster's form."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.search.sums import as_shares

TOLERANCE = 1e-5  # of the total probability
FAINTEST = 1e-12  # an affinity that underflows still keeps its two ends' degrees above 0


class Diffusion(NamedTuple):
    """The symmetric affinity matrix A as edges sorted by source, and its diagonal."""

    sources: Array
    targets: Array
    affinities: Array
    loops: Array
    degrees: Array

    @classmethod
    def over(
        cls, size: int, sources: Array, targets: Array, affinities: Array, loop: float
    ) -> "Diffusion":
        """A node with neither edge nor loop gets a loop of 1, and so keeps its probability."""
        return cls(sources, targets, *with_loops(size, sources, affinities, float(loop)))

    def limit(self, prior: Array, alpha: float) -> Array:
        """w = (1 - alpha) (I - alpha A D^-1)^-1 y, which sums to 1 as the prior y does."""
        return solve(self, prior, float(alpha))

    def steps(self, prior: Array, alpha: float) -> Iterator[Array]:
        """w <- alpha A D^-1 w + (1 - alpha) y from w = y, without end. It tends to `limit`."""
        probabilities = prior
        while True:
            yield probabilities
            flow = probabilities / self.degrees
            inflow = np.bincount(self.sources, self.affinities * flow[self.targets], len(prior))
            probabilities = alpha * (inflow + self.loops * flow) + (1 - alpha) * prior


@compiled
def with_loops(
    size: int, sources: Array, affinities: Array, loop: float
) -> tuple[Array, Array, Array]:
    """The affinities of the edges, then each node's loop and degree."""
    kept, loops, degrees = np.empty(len(sources)), np.empty(size), np.zeros(size)
    for edge in range(len(sources)):
        kept[edge] = max(affinities[edge], FAINTEST)
        degrees[np.uint32(sources[edge])] += kept[edge]
    for node in range(size):
        loops[node] = loop if loop or degrees[node] else 1.0
        degrees[node] += loops[node]
    return kept, loops, degrees


@compiled
def solve(graph: Diffusion, prior: Array, alpha: float) -> Array:
    """Over-relaxed Gauss-Seidel on (D - alpha A) u = (1 - alpha) y, where w = D u.

    The matrix is symmetric positive definite, so the sweeps converge for any alpha below 1.
    The prior y and the result w have an entry for each node, and sum to 1.
    """
    sources, targets, affinities, loops, degrees = graph
    size, relaxation = len(prior), 2 / (1 + (1 - alpha * alpha) ** 0.5)
    ends, inverse, flow = np.zeros(size, np.uint32), np.empty(size), np.zeros(size)
    for source in sources:
        ends[source] += 1
    for node in range(size):
        ends[node] += ends[node - 1] if node else np.uint32(0)
        inverse[node] = 1 / (degrees[node] - alpha * loops[node])
    change = 1.0
    while change > TOLERANCE:
        change, start = 0.0, np.uint32(0)
        for node in range(size):
            inflow = 0.0
            for edge in range(start, ends[node]):
                inflow += affinities[edge] * flow[np.uint32(targets[edge])]
            step = ((1 - alpha) * prior[node] + alpha * inflow) * inverse[node] - flow[node]
            flow[node] += relaxation * step
            change += abs(step) * degrees[node]
            start = ends[node]
    for node in range(size):
        flow[node] = max(flow[node], 0.0) * degrees[node]
    return as_shares(flow)
