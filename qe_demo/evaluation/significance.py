"""Is a difference in mean score real? Queries are the unit, and the seed is fixed."""

from collections.abc import Iterator

import numpy as np

from qe_demo.arrays import Array

RESAMPLES = 10_000
BATCH = 250


def bootstrap_interval(differences: Array) -> tuple[float, float]:
    """The 95% percentile interval of the mean."""
    means = [differences[picks].mean(axis=1) for picks in _draws(len(differences), differences)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(differences: Array) -> float:
    """Fisher's two-sided randomisation test: how often random signs give as large a sum."""
    sums = np.abs([(2 * flips - 1) @ differences for flips in _draws(2, differences)])
    return float((1 + (sums >= abs(differences.sum()) - 1e-9).sum()) / (1 + RESAMPLES))


def holm(p_values: list[float]) -> list[float]:
    """Correct for having made several comparisons."""
    order = np.argsort(p_values)
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist()


def _draws(choices: int, like: Array) -> Iterator[Array]:
    random = np.random.default_rng(0)
    return (random.integers(choices, size=(BATCH, len(like))) for _ in range(RESAMPLES // BATCH))
