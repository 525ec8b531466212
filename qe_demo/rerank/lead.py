"""Keeping the first stage's best results, which are right more often than the votes are."""

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.rerank.first_stage import SHORTLIST

# Each part of the head start falls from the best result to 0 at a place: (place, power, weight).
STEEP, GENTLE = (11, 6, 1.0), (51, 2, 0.06)
MARGIN = 1.001  # of a leader over the best of the others
TIE = 1e-5  # of the shortlist's range of scores
ROUNDING = 5e-7  # of the best score: what single precision may lose


def leader_count(scores: Array) -> int:
    """How many results tie with the first. Copies of the query are these, if there are any."""
    first, last = float(scores[0]), float(scores[:SHORTLIST][-1])
    slack = TIE * (first - last) + (ROUNDING * abs(first) if scores.dtype == np.float32 else 0)
    return int(np.count_nonzero(scores >= first - slack))


@compiled
def give_lead(totals: Array, scores: Array, leaders: int, head_start: float) -> Array:
    """Raise the first totals in place, and return what each has gained.

    The steep part of the head start keeps a result that is nearly as good as the best. The gentle
    part keeps a lone match, which no pivot votes for, from sinking out of the first ten. Then the
    leaders are lifted above all others.

    Args:
        totals: Each item's votes, the shortlist's first.
        scores: The shortlist's, falling.
    """
    gains = np.zeros(max(leaders, min(len(scores), GENTLE[0])) if leaders else 0)
    if not leaders:
        return gains
    for places, power, weight in (STEEP, GENTLE):
        last = min(places, len(scores)) - 1
        for place in range(last if scores[0] > scores[last] else 0):
            closeness = (scores[place] - scores[last]) / (scores[0] - scores[last])
            gains[place] += head_start * weight * closeness**power
    level = 0.0
    for place in range(len(totals)):
        totals[place] += gains[place] if place < len(gains) else 0.0
        level = max(level, totals[place] * (1 if place < leaders else MARGIN))
    for place in range(leaders):
        gains[place] += level - totals[place]
        totals[place] = level
    return gains
