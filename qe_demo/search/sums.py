"""Small sums for compiled loops. NumPy's own would each take a second longer to compile."""

from math import sqrt

from qe_demo.arrays import Array
from qe_demo.compiled import compiled


@compiled
def mean_and_spread(values: Array) -> tuple[float, float]:
    total = squares = 0.0
    for value in values:
        total += value
    mean = total / len(values)
    for value in values:
        squares += (value - mean) * (value - mean)
    return mean, max(sqrt(squares / len(values)), 1e-30)


@compiled
def as_shares(values: Array) -> Array:
    """Scale them in place so that they sum to 1."""
    total = 0.0
    for value in values:
        total += value
    for position in range(len(values)):
        values[position] /= total
    return values
