"""One method's answer to one query, and what changed from one answer to another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qe_demo.arrays import Array
from qe_demo.evaluation.metrics import RELEVANT, WRONG, Marked
from qe_demo.rerank.method import Method, Query, Result
from qe_demo.rerank.rounds import Round
from qe_demo.sources.truth import Judgement

NOTICEABLE = 0.01  # a change of precision
TOP = 50  # without ground truth, moves matter only in here


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result
    marked: Marked | None
    ranks: Array  # by item, from 1; 0 for the query itself

    @classmethod
    def of(cls, method: Method, query: Query, judgement: Judgement | None) -> "Outcome":
        result, ranks = method.rank(query, None), np.zeros(len(query.table), np.int32)
        ranks[result.ids] = np.arange(1, len(result.ids) + 1)
        return cls(result, Marked.of(result.ids, judgement) if judgement else None, ranks)

    @cached_property
    def average_precision(self) -> float | None:
        return 100 * self.marked.average_precision if self.marked else None

    def mark(self, item: int) -> int | None:
        return int(self.marked.marks[self.ranks[item] - 1]) if self.marked else None

    def precision(self, items: Array | int) -> Array:
        assert self.marked
        return self.marked.precisions[self.ranks[items] - 1]

    def false_shares(self, done: Round) -> tuple[float, float]:
        """The probability that wrong pivots hold, before and after the diffusion."""
        wrong = np.array([False, *(self.mark(pivot) == WRONG for pivot in done.pivots)])
        return float(done.prior[wrong].sum()), float(done.probabilities[wrong].sum())


def movers(before: Outcome, after: Outcome) -> tuple[Array, Array]:
    """What expansion rescued and what it made worse, most first.

    Worse are relevant items that lost precision, then wrong ones that overtook a relevant one.
    Without ground truth, they are the largest moves into and out of the top.
    """
    ids = after.result.ids
    if after.marked is None:
        top = np.union1d(before.result.ids[:TOP], ids[:TOP])
        rise = np.log(before.ranks[top] / after.ranks[top])
        return _above(top, rise, 0), _above(top, -rise, 0)
    relevant = ids[after.marked.marks == RELEVANT]
    change = after.precision(relevant) - before.precision(relevant)
    wrong = ids[after.marked.marks == WRONG][: after.marked.relevant_count]
    overtaken = _relevant_above(before, relevant, wrong) - _relevant_above(after, relevant, wrong)
    worse = np.append(_above(relevant, -change, NOTICEABLE), _above(wrong, overtaken, 0))
    return _above(relevant, change, NOTICEABLE), worse


def _relevant_above(outcome: Outcome, relevant: Array, items: Array) -> Array:
    return np.searchsorted(np.sort(outcome.ranks[relevant]), outcome.ranks[items])


def _above(items: Array, values: Array, threshold: float) -> Array:
    return items[np.argsort(-values, kind="stable")][: np.count_nonzero(values > threshold)]
