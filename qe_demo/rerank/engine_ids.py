"""Another engine's ids, as the positions from 0 that the methods work with."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources.values import as_array, as_numbers, is_missing

PADDING = -1  # what faiss fills a short row with
UNKNOWN = -1  # the position of an id that has no row


class EngineIds:
    """The ids of the table's rows: any distinct whole numbers, or any distinct texts."""

    def __init__(self, ids: Array) -> None:
        self.ids, self._order = ids, np.argsort(ids, kind="stable")
        self._sorted = ids[self._order]
        self._are_positions = _are_numbers(ids) and np.array_equal(ids, np.arange(len(ids)))
        if (repeated := self._sorted[1:][self._sorted[1:] == self._sorted[:-1]]).size:
            raise UserError(f"Two rows of the table have the id {repeated[0].item()!r}.")

    @classmethod
    def of_rows(cls, rows: Sequence[Array], best_scores: Array) -> "EngineIds":
        """Row i is item i; or, where the ids cannot mean that, the item that it begins with."""
        count = len(rows)
        firsts = np.concatenate([row[:1] for row in rows if len(row)] or [np.empty(0, int)])
        begin_with_self = len(np.unique(firsts)) == count
        if all(_are_numbers(row) and row.max(initial=0) < count for row in rows if len(row)):
            # Nearest neighbours that are all different come in pairs. Shuffled rows do not.
            if not begin_with_self or np.array_equal(firsts[firsts], np.arange(count)):
                return cls(np.arange(count))
        elif begin_with_self and not _come_in_pairs(best_scores):
            return cls(firsts)
        raise UserError(
            f"The table's ids do not say which item each of its {count:,} rows is for. "
            "Give the rows' own ids as items=."
        )

    def __len__(self) -> int:
        return len(self.ids)

    def positions(self, ids: Array) -> Array:
        """The row of each id, or UNKNOWN."""
        if not len(ids):
            return np.empty(0, np.int64)
        if _are_numbers(ids) != _are_numbers(self.ids):
            raise UserError(f"{ids[0].item()!r} is not an id like {self.ids[0].item()!r}.")
        ids = ids.astype(self.ids.dtype) if _are_numbers(ids) else ids
        if self._are_positions:
            return np.where((ids >= 0) & (ids < len(self)), ids, UNKNOWN).astype(np.int64)
        places = np.searchsorted(self._sorted, ids).clip(max=len(self) - 1)
        return np.where(self._sorted[places] == ids, self._order[places], UNKNOWN)


def checked_ids(ids: Any, what: str) -> Array:
    """Whole numbers or texts. Other objects, such as UUIDs, go by their text."""
    array = as_array(ids, "ids").ravel()
    if array.dtype == object and all(isinstance(each, int | np.integer) for each in array):
        array = np.array(array.tolist(), np.uint64 if max(array, default=0) >= 2**63 else np.int64)
    if array.dtype.kind in "OS":
        array = np.array(
            [each.decode() if isinstance(each, bytes) else str(each) for each in array]
        )
    if array.size and array.dtype.kind not in "iuU":
        raise UserError(f"{what}: ids must be whole numbers or texts, not {array.dtype}.")
    if not array.size or (_are_numbers(array) and array.dtype != np.uint64):
        return array.astype(np.int64, copy=False)
    return array


def checked_results(ids: Any, scores: Any, what: str) -> tuple[Array, Array]:
    """One list of an engine's results, without its padding."""
    is_plain_list = isinstance(ids, list | tuple) and not any(map(np.ndim, ids[:1]))
    ids = np.array(ids, object) if is_plain_list else as_array(ids, "ids")
    scores = as_numbers(scores, "scores")
    if ids.squeeze().ndim > 1:
        raise UserError(f"{what}: these are {len(ids)} lists. Give one at a time.")
    if ids.size != scores.size:
        raise UserError(f"{what}: there are {ids.size} ids and {scores.size} scores.")
    ids, scores = ids.ravel(), scores.ravel()
    is_real = ids != PADDING
    if ids.dtype == object:
        is_real &= np.array([not is_missing(each) for each in ids], bool)
    ids, scores = checked_ids(ids[is_real], what), scores[is_real]
    ordered = np.sort(ids)
    if (ordered[1:] == ordered[:-1]).any():
        raise UserError(f"{what}: an id appears twice.")
    if not np.isfinite(scores).all():
        raise UserError(f"{what}: a score is NaN or infinite.")
    if (scores[1:] > scores[:-1]).any():
        raise UserError(f"{what}: scores must fall, best first. Turn distances into similarities.")
    return ids, scores.astype(float)


def _come_in_pairs(scores: Array) -> bool:
    """As those of twins do, whose rows begin with each other and not with themselves."""
    scores = np.sort(scores)
    is_paired = len(scores) % 2 == 0 and np.allclose(scores[::2], scores[1::2], rtol=1e-6, atol=0)
    return is_paired and not np.allclose(scores, scores[0], rtol=1e-4, atol=1e-5)


def _are_numbers(ids: Array) -> bool:
    return ids.dtype.kind in "iu"
