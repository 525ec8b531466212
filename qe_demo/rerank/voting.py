"""The ways in which the query and its pivots can vote. Ours is `SMOOTHED`; the ablation and
the poster's method use the others."""

from enum import IntEnum

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.search.table import Rows
from qe_demo.search.votes import mutual_vote, mutual_votes

RANK_OFFSET = 5


class Voting(IntEnum):
    """v(z, x), the vote of z for x."""

    SMOOTHED = 0
    BY_BOTH_RANKS = 1
    BY_RANK = 2
    BY_SIMILARITY = 3


SMOOTHED, BY_BOTH_RANKS, BY_RANK, BY_SIMILARITY = Voting


@compiled
def query_votes(voting: int, scores: Array, ranks_back: Array) -> Array:
    """A vote for each item of the shortlist, from its score or its ranks r(x|q) and r(q|x)."""
    votes = np.empty(len(scores), np.float32)
    for position in range(len(scores)):
        if voting == BY_SIMILARITY:
            votes[position] = max(scores[position], 0.0)
        elif voting == BY_RANK:
            votes[position] = 1 / (RANK_OFFSET + 1 + position)
        else:
            votes[position] = mutual_vote(1 + position, ranks_back[position])
    return votes


@compiled
def ballot_length(voting: int, table: Rows) -> int:
    """How many items a pivot votes for: itself, and then its neighbours in order."""
    return table.votes.shape[1] if voting <= BY_BOTH_RANKS else 1 + table.ids.shape[1]


@compiled
def pivot_votes(voting: int, table: Rows, pivots: Array) -> tuple[Array, Array]:
    """A matrix of votes, `ballot_length` wide, and each pivot's row in it."""
    if voting == SMOOTHED:
        return table.votes, pivots
    rows, length = np.empty(len(pivots), np.int64), ballot_length(voting, table)
    for row in range(len(pivots)):
        rows[row] = 0 if voting == BY_RANK else row
    if voting == BY_BOTH_RANKS:
        return mutual_votes(table.ids, pivots, length), rows
    votes = np.empty((1 if voting == BY_RANK else len(pivots), length), np.float32)
    for row in range(len(votes)):
        for rank in range(length):
            if voting == BY_RANK:
                votes[row, rank] = 1 / (RANK_OFFSET + rank)
            else:
                votes[row, rank] = max(table.scores[pivots[row], rank - 1], 0) if rank else 1
    return votes, rows
