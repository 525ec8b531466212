"""What every re-ranker is given, what it returns, and how it declares its settings."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.errors import UserError
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.dense import DenseIndex
from qe_demo.search.ranking import Ranking
from qe_demo.search.table import NeighbourTable

if TYPE_CHECKING:
    from qe_demo.rerank.rounds import Round

SHORTLIST = 300  # first-stage results that a method can count on, however few are asked for


@dataclass(frozen=True, eq=False)
class Query:
    """A query after the first stage. Ground truth is not part of it."""

    first: Ranking
    table: NeighbourTable
    item: int | None = None  # set if the query is an item: then it is neither pivot nor result
    index: DenseIndex | AsmkIndex | None = None
    descriptor: Any = None  # a vector or a Signature, to suit the index
    right: tuple[int, ...] = ()  # the user's feedback
    wrong: tuple[int, ...] = ()

    def rank_from(self, results: Ranking) -> Array:
        """r(q|x): the place, from 1, that the query would take in each result's list."""
        own = -1 if self.item is None else self.item
        return _places(self.table.ids, self.table.scores, *results, own)


@compiled
def _places(ids: Array, scores: Array, results: Array, query_scores: Array, own: int) -> Array:
    places = np.empty(len(results), np.int64)
    for position in range(len(results)):
        row, score, above = scores[results[position]], query_scores[position], 0
        for column in range(len(row)):  # without a break, this loop vectorises
            above += row[column] > score
        places[position] = 1 + above
        for column in range(above if own >= 0 else 0):
            places[position] -= ids[results[position], column] == own
    return places


@dataclass(frozen=True, eq=False)
class Result:
    """Item ids and scores, best first. Methods that diffuse over pivots add their rounds."""

    ids: Array
    scores: Array
    rounds: "tuple[Round, ...]" = ()


class Knob(NamedTuple):
    """How to offer a setting. Whole numbers may go to ten times the slider's `high`."""

    label: str
    help: str
    low: float = 0
    high: float = 1
    step: float = 1
    choices: tuple[str, ...] = ()

    def check(self, name: str, value: object, default: object) -> None:
        if self.choices:
            wanted, valid = f"one of {', '.join(self.choices)}", value in self.choices
        elif isinstance(default, int):
            wanted = f"a whole number from {self.low} to {10 * self.high}"
            valid = isinstance(value, Integral) and self.low <= int(value) <= 10 * self.high
        else:
            wanted = f"a number from {self.low} to {self.high}"
            valid = isinstance(value, Real) and self.low <= float(value) <= self.high
        if not valid:
            raise UserError(f"{name} must be {wanted}, not {value!r}.")


def setting(default: Any, *knob: Any, choices: tuple[str, ...] = ()) -> Any:
    """A dataclass field that the app and the CLI offer. The arguments after it make its Knob."""
    return field(default=default, metadata={"knob": Knob(*knob)._replace(choices=choices)})


@dataclass(frozen=True)
class Method(ABC):
    """A re-ranker: its settings as fields, and one function."""

    needs_local_features: ClassVar[bool] = False
    takes_feedback: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for item in fields(self):
            if knob := item.metadata.get("knob"):
                knob.check(item.name, getattr(self, item.name), item.default)

    @property
    def knobs(self) -> dict[str, Knob]:
        return {f.name: f.metadata["knob"] for f in fields(self) if "knob" in f.metadata}

    @property
    def depth(self) -> int:
        """How many first-stage results it reads."""
        return SHORTLIST

    @abstractmethod
    def rerank(self, query: Query) -> Result:
        """The items that the method has a score for, best first."""

    def rank(self, query: Query, top: int | None) -> Result:
        """Re-rank. Items without a score follow in first-stage order, scoring at most 0."""
        if self.needs_local_features and not isinstance(query.index, AsmkIndex):
            raise UserError(
                "This method matches local features, which only a photo collection indexed with "
                "the asmk descriptor has."
            )
        if (query.right or query.wrong) and not self.takes_feedback:
            raise UserError("Only the methods that diffuse over pivots take feedback.")
        result = self.rerank(query) if len(query.first.ids) else Result(*query.first)
        ids, scores = result.ids[:top], result.scores[:top]
        if top is None or len(ids) < top:
            rest = query.first.ids[~np.isin(query.first.ids, ids)]
            ids = np.concatenate([ids, rest])[:top]
            scores = np.pad(
                scores, (0, len(ids) - len(scores)), constant_values=scores.min(initial=0)
            )
        return Result(ids, scores, result.rounds)


@dataclass(frozen=True)
class Baseline(Method):
    def rerank(self, query: Query) -> Result:
        return Result(*query.first)


def summed(query: Query, ids: Array, votes: Array) -> Result:
    """Rank by each item's total of `votes`. Ties follow the first stage, then the id."""
    shortlist = query.first.ids[:SHORTLIST]
    items, first_seen, slots = np.unique(
        np.concatenate([shortlist, ids.ravel()]), return_index=True, return_inverse=True
    )
    totals = np.bincount(slots[len(shortlist) :], votes.ravel(), len(items))
    order = np.lexsort((first_seen.clip(max=len(shortlist)), -totals))
    return Result(*Ranking(items[order], totals[order]).without(query.item))


def checked_top(top: int | None) -> int | None:
    if top is not None and not (isinstance(top, Integral) and top >= 1):
        raise UserError(f"top must be a whole number from 1, not {top!r}.")
    return top


def checked_ids(ids: Iterable[int], count: int) -> tuple[int, ...]:
    distinct = dict.fromkeys(ids)
    for item in distinct:
        if not (isinstance(item, Integral) and 0 <= item < count):
            raise UserError(f"There is no item {item!r}: ids run from 0 to {count - 1}.")
    return tuple(map(int, distinct))
