"""What a row of a report ranks with: one method, or something else for each query."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qe_demo.arrays import Array
from qe_demo.rerank.method import FirstStage, Method, Ranking
from qe_demo.sources.queries import Query


@dataclass(frozen=True, eq=False)
class Listed(Method):
    """A ranking that was made elsewhere. What it does not list, it has not found."""

    ids: Array = field(default_factory=lambda: np.empty(0, int), repr=False)

    def rerank(self, stage: FirstStage) -> Ranking:
        return Ranking(self.ids, np.arange(len(self.ids), 0, -1.0))

    def rank(self, stage: FirstStage, top: int | None) -> Ranking:
        return self.rerank(stage).top(top)


@dataclass(frozen=True, eq=False)
class ByQuery:
    methods: Mapping[Query, Method]
    otherwise: Method = field(default_factory=Listed)

    @property
    def is_thread_safe(self) -> bool:
        return all(each.is_thread_safe for each in (*self.methods.values(), self.otherwise))


Contender = Method | ByQuery


def method_for(contender: Contender, query: Query) -> Method:
    if isinstance(contender, ByQuery):
        return contender.methods.get(query, contender.otherwise)
    return contender
