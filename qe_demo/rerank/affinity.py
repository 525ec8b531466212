"""The poster's two ways to weigh an edge."""

import numpy as np

from qe_demo.arrays import Array

MUTUAL_RANK, GAUSSIAN = AFFINITIES = ("mutual-rank", "gaussian")


def mutual_rank_affinity(rank: Array, rank_back: Array, b: float) -> Array:
    """((r_ij^b + r_ji^b) / 2)^(-1/b), with ranks from 1. At b = 0 the mean is geometric."""
    if abs(b) < 1e-6:
        return 1 / np.sqrt(rank * rank_back)
    return ((rank ** float(b) + rank_back ** float(b)) / 2) ** (-1 / b)


def gaussian_affinity(squared_distances: Array, sigma: float | None = None) -> Array:
    """exp(-|z_i - z_j|^2 / sigma^2). By default sigma^2 is the median squared distance."""
    if sigma is None:
        sigma = float(np.median(squared_distances)) ** 0.5 if squared_distances.size else 1
    return np.exp(-squared_distances / max(sigma**2, 1e-12))
