"""Choosing and ordering a few hundred scores inside compiled loops. Ties go by position.

They count instead of comparing and branching, which lets them vectorise.
"""

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled, compiled_form_of
from qe_demo.search.ranking import best, falling

STRIPES = 16


@compiled_form_of(lambda scores, count: np.sort(best(scores, count).ids))
def highest(scores: Array, count: int) -> Array:
    """The positions, ascending, of the `count` highest of some finite scores."""
    bar, above = _bar(scores, count)
    chosen, found, ties = np.empty(min(count, len(scores)), np.int64), 0, count - above
    for position in range(len(scores)):
        if scores[position] >= bar and (scores[position] > bar or ties > 0):
            ties -= scores[position] == bar
            chosen[found] = position
            found += 1
    return chosen[:found]


@compiled
def highest_of_many(scores: Array, count: int) -> Array:
    """As `highest`, but any of the ties at the end may be taken. len(scores) divides by STRIPES.

    With the scores in STRIPES rows, the highest lie in the columns whose maxima are the highest.
    """
    width = len(scores) // STRIPES
    if width < 2 * count:
        return highest(scores, count)
    maxima = scores[:width].copy()
    for stripe in range(1, STRIPES):
        row = scores[stripe * width :]
        for column in range(width):
            maxima[column] = max(maxima[column], row[column])
    columns, kept = highest(maxima, count), np.empty(STRIPES * count, scores.dtype)
    for stripe in range(STRIPES):
        for place in range(count):
            kept[stripe * count + place] = scores[stripe * width + columns[place]]
    chosen = highest(kept, count)
    for place in range(count):
        chosen[place] = chosen[place] // count * width + columns[chosen[place] % count]
    return chosen


@compiled_form_of(lambda scores: falling(scores))
def in_order(scores: Array) -> Array:
    """The positions of the scores, highest first. The time grows as the square of their number."""
    order = np.empty(len(scores), np.int64)
    order[:] = -1
    for position in range(len(scores)):
        place = _count_above(scores, scores[position])
        while order[place] >= 0:
            place += 1
        order[place] = position
    return order


@compiled_form_of(lambda scores, k: np.sort(scores)[-k])
def kth_highest(scores: Array, k: int) -> float:
    """k is from 1 to the number of scores."""
    lowest = np.inf
    for position in highest(scores, k):
        lowest = min(lowest, float(scores[position]))
    return lowest


@compiled
def _bar(scores: Array, count: int) -> tuple[float, int]:
    """By bisection, the highest value that `count` scores reach; and how many pass it."""
    low = bar = scores[0]
    for position in range(len(scores)):
        low, bar = min(low, scores[position]), max(bar, scores[position])
    tried, above = low, 0
    while above < count:
        found = _count_above(scores, tried)
        if found <= count:
            bar, above = tried, found
        else:
            low = tried
        tried = scores.dtype.type(low / 2 + bar / 2)
        if not low < tried < bar:
            break
    return bar, above


@compiled
def _count_above(scores: Array, bar: float) -> int:
    count = np.int32(0)
    for position in range(len(scores)):
        count = np.int32(count + (scores[position] > bar))
    return int(count)
