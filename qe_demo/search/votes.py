"""The votes that each item casts for itself (column 0) and for its nearest neighbours."""

from math import sqrt

import numpy as np

from qe_demo.arrays import Array, shares
from qe_demo.compiled import compiled
from qe_demo.progress import track
from qe_demo.search.threads import in_parallel

REACH = 100  # neighbours that get a vote
CIRCLE = 20  # neighbours that share in an item's votes
PASSES = 3
SHARED = 0.9
BLOCK = 1024


@compiled
def mutual_vote(rank: int, rank_back: int) -> float:
    """(1 + sqrt(r(j|i) r(i|j))) ** -2, which is large only if both rank each other highly."""
    return 1 / (1 + sqrt(rank * rank_back)) ** 2


def smoothed_votes(ids: Array) -> Array:
    """A vote for x becomes mostly the mean of the same voter's votes for x's own neighbours."""
    blocks = np.split(np.arange(len(ids)), range(BLOCK, len(ids), BLOCK))
    length = 1 + min(REACH, ids.shape[1])
    counted = in_parallel(lambda voters: mutual_votes(ids, voters, length), blocks)
    votes = np.concatenate(list(track(counted, "Counting votes", len(blocks))))
    circles, weights = ids[:, :CIRCLE].astype(np.uint32), shares(votes[:, 1 : 1 + CIRCLE])
    smoothed = in_parallel(lambda voters: _smooth(ids, votes, voters, circles, weights), blocks)
    for _ in track(smoothed, "Smoothing votes", len(blocks)):
        pass
    return votes


@compiled
def mutual_votes(ids: Array, voters: Array, length: int) -> Array:
    """(v, length) each voter's `mutual_vote` for itself, which is 1, and then for its neighbours.

    `ids` is the (n, L) neighbour table. In a row that does not list the voter, its rank is L + 1.
    """
    absent, votes = np.int32(ids.shape[1] + 1), np.empty((len(voters), length), np.float32)
    for row in range(len(voters)):
        voter, votes[row, 0] = np.int32(voters[row]), 1
        for rank in range(1, length):
            listed, rank_back = ids[ids[voter, rank - 1]], absent
            for place in range(len(listed)):  # without a break, this loop vectorises
                rank_back = min(
                    rank_back, np.int32(place + 1) if listed[place] == voter else absent
                )
            votes[row, rank] = mutual_vote(rank, int(rank_back))
    return votes


@compiled
def _smooth(ids: Array, votes: Array, voters: Array, circles: Array, weights: Array) -> None:
    """Smooth the voters' rows of `votes` in place. No other row is read, so blocks can run at once.

    Args:
        ids: (n, L) the neighbour table.
        votes: (n, 1 + reach) each item's votes for itself, and then for its neighbours.
        voters: (v,) items.
        circles, weights: (n, CIRCLE) each item's nearest neighbours, and shares that sum to 1.
    """
    size = votes.shape[1]
    held, ballot = np.zeros(len(ids), np.float32), np.empty(size, np.float32)
    candidates = np.empty(size, np.uint32)
    for voter in voters:
        for column in range(size):
            candidates[column] = ids[voter, column - 1] if column else voter
            ballot[column] = votes[voter, column]
        for _ in range(PASSES):
            for column in range(size):
                held[candidates[column]] = ballot[column]
            for column in range(size):
                item, mean = candidates[column], np.float32(0)
                for member in range(circles.shape[1]):
                    mean += weights[item, member] * held[circles[item, member]]
                ballot[column] = (1 - SHARED) * votes[voter, column] + SHARED * mean
        for column in range(size):
            held[candidates[column]], votes[voter, column] = 0, ballot[column]
