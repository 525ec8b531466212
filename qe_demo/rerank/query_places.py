"""Where a query would stand in its results' rows of the neighbour table."""

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.search.ranking import Ranking
from qe_demo.search.sums import mean_and_spread
from qe_demo.search.table import NeighbourTable, Rows

NO_ITEM = -1  # for compiled loops, which cannot take None
COMPARED_PLACES = (5, 100)  # whose scores are matched with the table's; the first vary too much


def on_the_tables_scale(results: Ranking, table: NeighbourTable) -> Ranking:
    """Shift and stretch a query's scores to the mean and spread of its best result's own row.

    So the query's scores need only be right among themselves: a text's lie far below the table's.
    """
    end = min(COMPARED_PLACES[1], len(results.ids), table.width)
    if not end:
        return results
    scores, row = results.scores.astype(float), table.scores[results.ids[0]].astype(float)
    return Ranking(results.ids, _matched(scores, row, min(COMPARED_PLACES[0], end // 4), end))


@compiled
def _matched(scores: Array, row: Array, start: int, end: int) -> Array:
    """`scores`, such that places `start` to `end` have the mean and spread that they have in `row`.

    Where either is flat there, the scores are those at the same places of the row.

    Args:
        scores: (s,) falling.
        row: (L,) falling; `end` is at most s and L.

    Returns:
        (s,) float32, falling.
    """
    is_flat = scores[start] == scores[end - 1] or row[start] == row[end - 1]
    (mean, spread), wanted = mean_and_spread(scores[start:end]), mean_and_spread(row[start:end])
    matched = np.empty(len(scores), np.float32)
    for place in range(len(scores)):
        if is_flat:
            matched[place] = row[min(place, len(row) - 1)]
        else:
            matched[place] = wanted[0] + (scores[place] - mean) * (wanted[1] / spread)
    return matched


@compiled
def places_in_rows(table: Rows, results: Array, scores: Array, own: int) -> tuple[Array, Array]:
    """For each result, how many entries of its row precede the query; and the query's rank there.

    Args:
        results, scores: (r,) items, and the query's score for each. On a tie it comes first.
        own: The query's id or NO_ITEM. Its own entry in a row takes no rank.

    Returns:
        (r,) counts from 0 to L, and (r,) ranks from 1.
    """
    above, ranks = np.zeros(len(results), np.int64), np.empty(len(results), np.int64)
    step, width = 1, table.ids.shape[1]
    while 2 * step <= width:
        step *= 2
    while step and width:  # a binary search in all rows at once, so that their reads overlap
        for position in range(len(results)):
            column = above[position] + step - 1
            listed = table.scores[np.uint32(results[position]), np.uint32(min(column, width - 1))]
            above[position] += step * ((column < width) & (listed > np.float32(scores[position])))
        step //= 2
    for position in range(len(results)):
        rank = above[position] + 1
        for column in range(above[position] if own != NO_ITEM else 0):
            rank -= table.ids[results[position], column] == own
        ranks[position] = rank
    return above, ranks
