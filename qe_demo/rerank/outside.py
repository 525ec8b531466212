"""Re-ranking for a search engine that is not ours."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.rerank.engine_ids import UNKNOWN, EngineIds, checked_ids, checked_results
from qe_demo.rerank.method import SHORTLIST, FirstStage, Method, Ranking, Result, checked_top
from qe_demo.rerank.methods import DEFAULT, choose
from qe_demo.search.table import WIDTH, NeighbourTable
from qe_demo.sources.values import as_array, as_selection


class Reranker:
    """Re-ranks your engine's results, given only each item's nearest neighbours in it.

    Args:
        ids: For each item, what the engine returns for it: about 200 ids, best first, with or
            without the item itself. Rows may differ in length, and -1 or None is padding. Ids are
            whole numbers or texts. A dict from each item's id to its row will do.
        scores: The scores of those ids. A higher score means more similar.
        items: The id of each row's item. It is needed only if the ids do not run from 0 to n - 1
            and the rows do not begin with their own item.

    Example:
        >>> scores, ids = engine.search(vectors, 201)
        >>> reranker = Reranker(ids, scores)
    """

    def __init__(self, ids: Any, scores: Any, items: Any = None) -> None:
        if isinstance(ids, Mapping):
            if not isinstance(scores, Mapping) or scores.keys() != ids.keys():
                raise UserError("The ids are a dict, so the scores must be one with the same keys.")
            items, ids, scores = list(ids), list(ids.values()), [scores[key] for key in ids]
        id_rows, score_rows = _rows(ids, "ids"), _rows(scores, "scores")
        if not len(id_rows) or len(id_rows) != len(score_rows):
            raise UserError(
                f"There are {len(id_rows)} rows of ids and {len(score_rows)} of scores."
            )
        rows = [
            checked_results(*row, f"Row {number} of the table")
            for number, row in enumerate(zip(id_rows, score_rows, strict=True))
        ]
        if items is None:
            best_scores = np.concatenate([row_scores[:1] for _, row_scores in rows])
            self._ids = EngineIds.of_rows([row_ids for row_ids, _ in rows], best_scores)
        else:
            self._ids = EngineIds(checked_ids(items, "items"))
        if len(self._ids) != len(rows):
            raise UserError(f"There are {len(self._ids)} items for {len(rows)} rows.")
        self.table = _table([self._known(*row).without(own) for own, row in enumerate(rows)])

    def rerank(
        self,
        ids: Any,
        scores: Any,
        method: str | Method = DEFAULT,
        top: int | None = 100,
        *,
        item: int | str | None = None,
        allowed: Any = None,
        right: Any = (),
        wrong: Any = (),
        **settings: Any,
    ) -> Result:
        """Re-rank one query's results. One that is newer than the table keeps its place.

        Args:
            ids: The engine's results, best first; about 300 are enough.
            scores: Their scores.
            method: A name, with settings if you like ("mutual-rank:m=50"), or a `Method`.
            top: How many results to return, or None for all.
            item: The query's id, if it is one of the items. Then it is left out.
            allowed: What may be returned: ids, a boolean mask over the table's rows, or True for
                every item. By default only the `ids` given, so that the engine's filters hold.
            right: Ids that the user has marked as right.
            wrong: Ids that the user has marked as wrong.
            **settings: Changes to the method's settings.

        Returns:
            The engine's ids and their new scores, best first.

        Example:
            >>> scores, ids = engine.search(query[None], 300)
            >>> reranker.rerank(ids[0], scores[0], top=10).ids
        """
        chosen, top = choose(method, **settings), checked_top(top)
        ids, scores = checked_results(ids, scores, "The query's results")
        own = checked_ids([] if item is None else [item], "item")
        if len(own) and len(ids):
            self._ids.positions(own)  # says so if it is another kind of id
            ids, scores = ids[ids != own[0]], scores[ids != own[0]]
        stage = FirstStage(
            self._known(ids, scores),
            self.table,
            item=next(iter(self._rows_of(own, "item")), None),
            right=self._rows_of(right, "right"),
            wrong=self._rows_of(wrong, "wrong"),
        )
        permitted = self._selected(ids if allowed is None else allowed, "allowed", ids)
        ranking = self._ranked(chosen, stage, permitted, top and SHORTLIST + 4 * top)
        if top and len(ranking.ids) < top:
            ranking = self._ranked(chosen, stage, permitted, None)

        eligible = ids if allowed is None else ids[np.isin(ids, permitted)]
        is_new = self._ids.positions(eligible) == UNKNOWN
        is_new &= ~np.isin(eligible, self._selected(wrong, "wrong", ids[:0]))
        ranking = _with_new_items(ranking, eligible, is_new).top(top)
        return Result(ranking.ids.copy(), ranking.scores.copy(), (), partial(chosen.trace, stage))

    def _ranked(
        self, method: Method, stage: FirstStage, permitted: Array, depth: int | None
    ) -> Ranking:
        """The permitted ones of the method's best `depth`, by the engine's ids."""
        ranking = method.rank(stage, depth)
        ranking = ranking.only(ranking.ids < len(self._ids))
        ranking = Ranking(self._ids.ids[ranking.ids], ranking.scores)
        return ranking.only(np.isin(ranking.ids, permitted, assume_unique=True))

    def _known(self, ids: Array, scores: Array) -> Ranking:
        rows = self._ids.positions(ids)
        return Ranking(rows, scores).only(rows != UNKNOWN)

    def _selected(self, items: Any, what: str, given: Array) -> Array:
        """The ids in a selection. A mask of all the rows stands for newer items too."""
        if items is given:
            return given
        chosen = as_selection(items, len(self._ids), what)
        if chosen.dtype == bool:
            return np.append(self._ids.ids, given) if chosen.all() else self._ids.ids[chosen]
        ids = checked_ids(chosen, what)
        self._ids.positions(ids[:1])  # says so if they are another kind of id
        return ids if len(ids) else self._ids.ids[:0]

    def _rows_of(self, items: Any, what: str) -> tuple[int, ...]:
        rows = self._ids.positions(self._selected(items, what, self._ids.ids[:0]))
        return tuple(dict.fromkeys(rows[rows != UNKNOWN].tolist()))


def _rows(table: Any, what: str) -> Sequence[Any] | Array:
    rows = table if isinstance(table, list | tuple) else as_array(table, what)
    if not np.iterable(rows) or not all(np.ndim(row) == 1 for row in rows[:1]):
        raise UserError(f"The table's {what} must have a row for each item.")
    return rows


def _table(rows: list[Ranking]) -> NeighbourTable:
    """As wide as the typical row. Shorter rows are filled with blanks.

    Blanks are extra items that list only each other. So no real item has a mutual neighbour
    among them, and every method can treat them as it does any item.
    """
    lengths = np.array([len(row.ids) for row in rows])
    width = min(WIDTH, int(np.percentile(lengths, 50, method="higher")))
    if lengths.min() >= width:
        return NeighbourTable.build(enumerate(rows), len(rows), width)
    lowest = min(row.scores[-1] for row in rows if len(row.scores))
    blanks = Ranking(len(rows) + np.arange(width + 1), np.full(width + 1, lowest))

    def filled() -> Iterator[Ranking]:
        for row in rows:
            yield Ranking(np.append(row.ids, blanks.ids), np.append(row.scores, blanks.scores))
        yield from [blanks] * len(blanks.ids)

    return NeighbourTable.build(enumerate(filled()), len(rows) + len(blanks.ids), width)


def _with_new_items(ranking: Ranking, given: Array, is_new: Array) -> Ranking:
    """Only the query can vote for an item without a row, so it stays where the query put it."""
    if not is_new.any():
        return ranking
    places = (np.flatnonzero(is_new) - np.arange(is_new.sum())).clip(max=len(ranking.ids))
    scores = np.append(ranking.scores, ranking.scores.min(initial=0))[places]
    ids = ranking.ids.astype(np.result_type(ranking.ids, given))
    return Ranking(np.insert(ids, places, given[is_new]), np.insert(ranking.scores, places, scores))
