"""The poster's two ways to weigh an edge."""

from math import exp, sqrt

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.search.selection import kth_highest

MUTUAL_RANK, GAUSSIAN = AFFINITIES = ("mutual-rank", "gaussian")


def mutual_rank_affinity(rank: Array, rank_back: Array, b: float) -> Array:
    """((r_ij^b + r_ji^b) / 2)^(-1/b), with ranks from 1. At b = 0 the mean is geometric."""
    if abs(b) < 1e-6:
        return 1 / np.sqrt(rank * rank_back)
    return ((rank ** float(b) + rank_back ** float(b)) / 2) ** (-1 / b)


@compiled
def gaussian_affinity(squared_distance: float, sigma: float) -> float:
    """exp(-|z_i - z_j|^2 / sigma^2)."""
    return exp(-squared_distance / max(sigma * sigma, 1e-12))


@compiled
def median_distance(squared_distances: Array) -> float:
    """The root of their median, which is the sigma that a graph's edges are weighed with."""
    count = len(squared_distances)
    lower, upper = (
        kth_highest(squared_distances, count // 2 + 1),
        kth_highest(squared_distances, (count + 1) // 2),
    )
    return sqrt((lower + upper) / 2)
