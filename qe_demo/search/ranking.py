"""A ranking, and the one tie rule: the lower id comes first."""

from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import BrokenCollectionError

DAMAGED = "The collection is damaged: it lists an item that it lacks. Index it again."


class Ranking(NamedTuple):
    """Item ids and their scores, best first."""

    ids: Array
    scores: Array

    def top(self, count: int | None) -> "Ranking":
        return Ranking(self.ids[:count], self.scores[:count])

    def only(self, keep: Array) -> "Ranking":
        return Ranking(self.ids[keep], self.scores[keep])

    def without(self, item: int | None) -> "Ranking":
        return self if item is None else self.only(self.ids != item)

    def rescored(self, scores: Array) -> "Ranking":
        """The same items by new scores; ties keep their present order."""
        order = falling(scores)
        return Ranking(self.ids[order], scores[order])


def falling(scores: Array) -> Array:
    """The positions of the scores, highest first. Ties go by position."""
    order = (-scores).argsort()  # with the mending of ties, a fifth of a stable sort's time
    ordered = scores[order]
    ties = np.flatnonzero(ordered[1:] == ordered[:-1])
    if len(ties):
        is_tied = np.zeros(len(order), bool)
        is_tied[ties] = is_tied[ties + 1] = True
        levels, positions = ordered[is_tied], order[is_tied]
        positions[1:] += (levels[1:] != levels[:-1]).cumsum() << 32
        order[is_tied] = np.sort(positions) & (2**32 - 1)
    return order


def stored_ids(ids: Array, count: int) -> Array:
    """Check ids that come from disk: compiled code would follow a damaged one out of memory."""
    if ids.size and ids.view(f"u{ids.itemsize}").max() >= count:
        raise BrokenCollectionError(DAMAGED)
    return ids


def best(scores: Array, top: int | None = None) -> Ranking:
    """Rank the positions of `scores`, without sorting more than the `top` that are kept."""
    if top is None or top >= len(scores):
        return Ranking(np.arange(len(scores)), scores).rescored(scores)
    (ids,) = (scores >= np.partition(scores, -top)[-top]).nonzero()
    ids = ids[falling(scores[ids])[:top]]
    return Ranking(ids, scores[ids])
