"""Diffusion of probability over a weighted graph (Zhou 2003), in the poster's form."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled, compiled_form_of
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
    starts, flow = np.zeros(size + 1, np.uint32), np.zeros(size)
    own_shares, inflow_shares = np.empty(size), np.empty(size)
    for edge in range(len(sources)):
        starts[np.uint32(sources[edge] + 1)] = edge + 1
    for node in range(size):
        starts[node + 1] = max(starts[node + 1], starts[node])
        share = relaxation / (degrees[node] - alpha * loops[node])
        own_shares[node], inflow_shares[node] = (1 - alpha) * prior[node] * share, alpha * share
    change = 1.0
    while change > TOLERANCE * relaxation:
        change = 0.0
        for node in range(size):
            before = flow[node]
            inflow = _inflow(targets, affinities, flow, starts[node], starts[node + 1])
            flow[node] = inflow_shares[node] * inflow + (
                own_shares[node] + (1 - relaxation) * before
            )
            change += abs(flow[node] - before) * degrees[node]
    for node in range(size):
        flow[node] = max(flow[node], 0.0) * degrees[node]
    return as_shares(flow)


def _inflow_by_numpy(targets: Array, affinities: Array, flow: Array, start: int, end: int) -> float:
    return affinities[start:end].dot(flow.take(targets[start:end]))


@compiled_form_of(_inflow_by_numpy)
def _inflow(targets: Array, affinities: Array, flow: Array, start: int, end: int) -> float:
    """Along these edges. Each sum waits for the one before, so two terms are added at a time."""
    one, edge, total = np.uint64(1), np.uint64(start), 0.0
    while edge + one < end:
        first = affinities[edge] * flow[np.uint32(targets[edge])]
        total += first + affinities[edge + one] * flow[np.uint32(targets[edge + one])]
        edge += one + one
    last = np.uint64(end) - one
    return total + affinities[last] * flow[np.uint32(targets[last])] if edge < end else total
