"""Re-ranking for a search engine that is not ours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qe_demo.errors import UserError
from qe_demo.rerank.method import Method, Query, Result, checked_ids, checked_top
from qe_demo.rerank.methods import DEFAULT, choose
from qe_demo.search.ranking import Ranking
from qe_demo.search.table import WIDTH, NeighbourTable


class Reranker:
    """Re-ranks your engine's results, given only each item's nearest neighbours in it.

    Row i of `ids` and `scores` is what the engine returns for item i, best first, with or without
    i itself. Ids run from 0 to n - 1, -1 is padding, and a higher score means more similar.
    """

    def __init__(self, ids: ArrayLike, scores: ArrayLike) -> None:
        ids, scores = np.asarray(ids), np.asarray(scores)
        if ids.ndim != 2 or ids.shape != scores.shape or not len(ids):
            raise UserError(f"Ids {ids.shape} and scores {scores.shape} must be equal matrices.")
        count = len(ids)
        lengths = ((ids != -1) & (ids != np.arange(count)[:, None])).sum(axis=1)
        width = min(WIDTH, int(lengths.min()))
        if 2 * width < min(WIDTH, np.median(lengths)):
            raise UserError(
                f"Row {lengths.argmin()} has only {width} neighbours, and the table is as wide as "
                "its shortest row. Search more of your index for it."
            )
        rows = (_checked(ids[i], scores[i], count, f"Row {i} of the table") for i in range(count))
        self.table = NeighbourTable.build(rows, count, width)

    def rerank(
        self,
        ids: ArrayLike,
        scores: ArrayLike,
        method: str | Method = DEFAULT,
        top: int | None = 100,
        *,
        item: int | None = None,
        right: Sequence[int] = (),
        wrong: Sequence[int] = (),
        **settings: Any,
    ) -> Result:
        """Re-rank one query's top results. Give `item` if the query is one of the items."""
        count = len(self.table)
        checked_ids([] if item is None else [item], count)
        first = _checked(np.ravel(ids), np.ravel(scores), count, "The query's results")
        feedback = checked_ids(right, count), checked_ids(wrong, count)
        query = Query(first.without(item), self.table, item, None, None, *feedback)
        return choose(method, **settings).rank(query, checked_top(top))


def _checked(ids: np.ndarray, scores: np.ndarray, count: int, what: str) -> Ranking:
    if ids.shape != scores.shape:
        raise UserError(f"{what}: there are {len(ids)} ids and {len(scores)} scores.")
    ids, scores = Ranking(ids, scores).only(ids != -1)
    if len(ids) and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= count):
        raise UserError(f"{what}: ids must be whole numbers from 0 to {count - 1}.")
    if (np.diff(np.sort(ids)) == 0).any():
        raise UserError(f"{what}: an id appears twice.")
    if not np.isfinite(scores).all():
        raise UserError(f"{what}: a score is NaN or infinite.")
    if (scores[1:] > scores[:-1]).any():
        raise UserError(f"{what}: scores must fall, best first. Turn distances into similarities.")
    return Ranking(ids.astype(np.int64), scores.astype(np.float32))
