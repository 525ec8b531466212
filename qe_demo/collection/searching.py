"""From a typed query to its result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np

from qe_demo.arrays import Array
from qe_demo.collection.encoding import first_stage, first_stages
from qe_demo.errors import NothingToMatchError, UserError
from qe_demo.rerank.method import FirstStage, Method, Ranking, Result
from qe_demo.rerank.rounds import Round
from qe_demo.search.cores import CORES
from qe_demo.search.threads import first_alone
from qe_demo.sources.queries import ItemQuery, Query
from qe_demo.storage.contents import Contents

BLOCK = 120  # queries that share a matrix product


@dataclass(frozen=True, eq=False)
class Searcher:
    """Everything about a search but its query. The results of a batch share one."""

    contents: Contents
    method: Method
    top: int | None
    allowed: Array | None  # a flag for each item
    right: tuple[int, ...]
    wrong: tuple[int, ...]

    def result(self, query: Query) -> Result:
        return self._result(query, first_stage(self.contents, query, self._depth))

    def results(self, queries: Sequence[Query]) -> Iterator[Result]:
        """In order, a block at a time on every core."""
        largest = BLOCK if self.top else 1  # whole rankings take much memory
        size = min(largest, len(queries) // (2 * CORES) + 1)
        rest = (queries[start : start + size] for start in range(1, len(queries), size))
        blocks = first_alone(self._block, [queries[:1], *rest], self.method.is_thread_safe)
        return chain.from_iterable(blocks)

    def _block(self, queries: Sequence[Query]) -> list[Result]:
        results = []
        for query, stage in zip(
            queries, first_stages(self.contents, queries, self._depth), strict=True
        ):
            if stage is None:
                raise NothingToMatchError
            results.append(self._result(query, stage))
        return results

    def _result(self, query: Query, stage: FirstStage) -> Result:
        ids, scores = self._ranking(self._marked(stage))
        ids, scores = ids.copy(), scores.copy()  # a slice would keep the whole ranking alive
        names = list(map(self.contents.names.__getitem__, ids.tolist()))
        return Result(
            ids, scores, names, partial(Searcher._trace, self, query, scores), self._thumbnail
        )

    @cached_property
    def _thumbnail(self) -> Callable[[int], bytes | None]:
        return lambda item: self.contents.thumbnail_of(ItemQuery(item))

    @property
    def _depth(self) -> int | None:
        return self.top and max(self.top, self.method.depth)

    def _marked(self, stage: FirstStage) -> FirstStage:
        if self.right or self.wrong:
            return stage.but(right=self.right, wrong=self.wrong)
        return stage

    def _ranking(self, stage: FirstStage) -> Ranking:
        if self.allowed is None:
            return self.method.rank(stage, self.top)
        ranking = self.method.rank(stage, self.top and len(stage.first.ids))
        if self.top and self.allowed[ranking.ids].sum() < self.top:
            ranking = self.method.rank(stage.searched(None), None)
        return ranking.only(self.allowed[ranking.ids]).top(self.top)

    def _trace(self, query: Query, scores: Array) -> tuple[Round, ...]:
        stage = self._marked(first_stage(self.contents, query, self._depth))
        again = self._ranking(stage).scores
        if again.shape != scores.shape or not np.allclose(again, scores, rtol=1e-4):
            raise UserError("The query has changed since the search, so its rounds are lost.")
        return self.method.trace(stage)
