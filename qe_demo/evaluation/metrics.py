"""Precision and average precision, as the Oxford benchmarks define them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qe_demo.arrays import Array
from qe_demo.sources.truth import Judgement

WRONG, RELEVANT, IGNORED = 0, 1, 2
CUTOFFS = (1, 5, 10)


@dataclass(frozen=True, eq=False)
class Marked:
    """A ranking's verdicts. Ignored items take up no position in any score."""

    marks: Array
    relevant_count: int

    @classmethod
    def of(cls, ids: Array, judgement: Judgement) -> "Marked":
        marks = np.isin(ids, judgement.relevant) * RELEVANT
        marks[np.isin(ids, judgement.ignored)] = IGNORED
        return cls(marks, len(judgement.relevant))

    @cached_property
    def hits(self) -> Array:
        """The positions of the relevant items, from 0."""
        return np.flatnonzero(self.marks[self.marks != IGNORED] == RELEVANT)

    @cached_property
    def precisions(self) -> Array:
        """The precision down to each place in the ranking; NaN at an ignored item."""
        counted = self.marks != IGNORED
        precisions = np.cumsum(self.marks == RELEVANT) / np.cumsum(counted).clip(1)
        return np.where(counted, precisions, np.nan)

    def curve(self) -> tuple[Array, Array]:
        """Recall and precision just before and at each relevant item."""
        found = np.arange(len(self.hits))
        before = np.where(self.hits > 0, found / self.hits.clip(1), 1)
        recall = np.column_stack([found, found + 1]) / self.relevant_count
        return recall.ravel(), np.column_stack([before, (found + 1) / (self.hits + 1)]).ravel()

    @cached_property
    def average_precision(self) -> float:
        """The trapezoid area under the curve: one positive at rank 2 scores 0.25."""
        return float(self.curve()[1].sum() / 2 / self.relevant_count)

    def precision_at(self, k: int) -> float:
        """The revisited protocol's P@k, which looks no further than the last relevant item."""
        if not len(self.hits):
            return 0.0
        k = min(k, int(self.hits[-1]) + 1)
        return float((self.hits < k).sum() / k)
