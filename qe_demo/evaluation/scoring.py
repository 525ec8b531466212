"""Scoring methods on a collection's queries, one query at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np

from qe_demo.arrays import Array
from qe_demo.collection.collection import Collection
from qe_demo.collection.encoding import first_stages
from qe_demo.errors import NothingToMatchError, UserError
from qe_demo.evaluation.contenders import Contender, Listed, method_for
from qe_demo.evaluation.trec_input import Qrels
from qe_demo.metrics.measures import Found, Metric, metric_named
from qe_demo.metrics.verdicts import Verdicts
from qe_demo.progress import track
from qe_demo.rerank.method import FirstStage, Method
from qe_demo.rerank.methods import name_of
from qe_demo.rerank.sharing import shared, sharing
from qe_demo.search.threads import AT_ONCE, first_alone, in_parallel
from qe_demo.sources.queries import ItemQuery, StoredQuery

KEPT_RESULTS = 1000
TIMED_QUERIES, TIMED_PASSES, TIMING_SECONDS = 11, 4, 0.1
KEPT_STAGES, KEPT_PLACES = 200, 2 * 10**6
BLOCK = 12  # queries that share a pass over the vectors
MAX_RANKED = 10**8  # queries x items that are ranked without being asked to
MAP = metric_named("map")
T = TypeVar("T")


class Tuning(NamedTuple):
    names: list[str]  # of the settings that were varied
    by_fold: list[Method]  # each chosen on the other folds
    folds: Array  # each query's
    tried: int
    metric: Metric


@dataclass(eq=False)
class MethodScores:
    """One method on a query set. Queries go by their position in it."""

    by_protocol: dict[str, dict[int, Found]]
    rankings: list[Array]
    method: Method | None = None  # with the settings to use; None for a run from elsewhere
    milliseconds: float | None = None
    tuning: Tuning | None = None

    def values(self, protocol: str, metric: Metric = MAP) -> dict[int, float]:
        return {query: metric.of(found) for query, found in self.by_protocol[protocol].items()}

    def average_precisions(self, protocol: str) -> dict[int, float]:
        return self.values(protocol)

    def mean(self, protocol: str, metric: Metric = MAP) -> float:
        return float(np.mean(list(self.values(protocol, metric).values())))


@dataclass(frozen=True, eq=False)
class QuerySet:
    collection: Collection
    queries: Sequence[StoredQuery]
    available: int

    @classmethod
    def of(cls, collection: Collection, limit: int | None = None) -> "QuerySet":
        """The ground truth's topics, or else the items; a seeded sample if they exceed `limit`."""
        topics: Sequence[StoredQuery] = collection.truth.topics
        items = collection.truth.items_with_a_match
        if isinstance(collection.truth, Qrels):
            topics = collection.truth.queries
        if not len(items):
            items = np.arange(len(collection))
        if limit is None:
            limit = max(100, MAX_RANKED // len(collection))
        if limit < 1:
            raise UserError(f"The number of queries must be at least 1, not {limit}.")
        available = len(topics) or len(items)
        picks = np.random.default_rng(0).choice(available, min(limit, available), replace=False)
        queries = [topics[i] if topics else ItemQuery(int(items[i])) for i in sorted(picks)]
        return cls(collection, queries, available)

    @property
    def names(self) -> list[str]:
        return list(map(self.collection.contents.name_of, self.queries))

    @cached_property
    def groups(self) -> Array:
        """A number for each query, the same for those of one landmark or class.

        Without a label, a query joins the group that has claimed half of its relevant items.
        """
        contents = self.collection.contents
        numbers: dict[str, int] = {}
        groups, owners = np.arange(len(self.queries)), np.full(len(self.collection), -1)
        for position, query in enumerate(self.queries):
            if label := contents.label_of(query):
                groups[position] = numbers.setdefault(label, position)
            elif judgement := contents.truth.judge(query):
                claims = owners[judgement.relevant]
                counts = np.bincount(claims[claims >= 0], minlength=1)
                if 2 * counts.max() >= len(claims):
                    groups[position] = counts.argmax()
                else:
                    owners[judgement.relevant[claims < 0]] = position
        return groups

    def title(self, protocol: str) -> str:
        truth = self.collection.truth
        scored = f"{sum(truth.judge(query, protocol) is not None for query in self.queries):,}"
        if len(self.queries) < self.available:
            scored = f"a random sample of {scored} of the {self.available:,}"
        return f"{truth.protocol(protocol).title}: {scored} queries, {len(self.collection):,} items"

    def score(
        self, contenders: Sequence[Contender], activity: str = "Ranking"
    ) -> list[MethodScores]:
        protocols = self.collection.truth.protocols

        def judged(query: int, ids: Array) -> tuple[Array, dict[str, Found | None]]:
            kept = ids[:KEPT_RESULTS].astype(np.int32)
            return kept, {protocol: self.found(query, ids, protocol) for protocol in protocols}

        all_scores = []
        for contender, of in zip(
            contenders, self.ranked(contenders, judged, activity), strict=True
        ):
            by_protocol = {
                protocol: {q: found for q, (_, by) in enumerate(of) if (found := by[protocol])}
                for protocol in protocols
            }
            method = contender if isinstance(contender, Method) else None
            all_scores.append(MethodScores(by_protocol, [ids for ids, _ in of], method))
        return all_scores

    def score_and_time(
        self, contenders: Sequence[Contender], activity: str = "Ranking"
    ) -> list[MethodScores]:
        all_scores = self.score(contenders, activity)
        for scores in all_scores:
            scores.milliseconds = self.time(scores.method) if scores.method else None
        return all_scores

    def ranked(
        self, contenders: Sequence[Contender], keep: Callable[[int, Array], T], activity: str
    ) -> list[list[T]]:
        """For each contender and query, what `keep` makes of its position and whole ranking."""

        def rank(work: tuple[int, FirstStage | None]) -> list[T]:
            position, stage = work
            methods = (method_for(each, self.queries[position]) for each in contenders)
            with sharing():
                return [keep(position, _ids(method, stage)) for method in methods]

        parallel = all(each.is_thread_safe for each in contenders)
        by_query = first_alone(rank, enumerate(self._first_stages()), parallel)
        kept = list(track(by_query, activity, len(self.queries), "query"))
        return [[of_query[column] for of_query in kept] for column in range(len(contenders))]

    def _first_stages(self) -> Iterator[FirstStage | None]:
        """The first are kept while that takes little memory, for methods that are scored later."""
        kept, room = self._kept_stages, KEPT_PLACES // len(self.collection)
        yield from (known := list(kept))
        size, contents = min(BLOCK, room // AT_ONCE + 1), self.collection.contents
        starts = range(len(known), len(self.queries), size)
        blocks = (self.queries[start : start + size] for start in starts)
        found = in_parallel(lambda queries: first_stages(contents, queries, None), blocks)
        for position, stage in enumerate(chain.from_iterable(found), len(known)):
            if position == len(kept) < min(KEPT_STAGES, room):
                kept.append(stage)
            yield stage

    @cached_property
    def _kept_stages(self) -> list[FirstStage | None]:
        return []

    def found(self, query: int, ids: Array, protocol: str) -> Found | None:
        """None if the query has nothing to find."""
        truth = self.collection.truth
        judgement = shared((query, protocol), lambda: truth.judge(self.queries[query], protocol))
        return Verdicts.of(ids, judgement).found if judgement else None

    def time(self, method: Method) -> float:
        """Milliseconds for a whole search for the top 100: the median of some evenly spread
        queries, in the quietest of the passes that fit into the time allowed."""
        queries = self.queries[:: math.ceil(len(self.queries) / TIMED_QUERIES)]
        medians: list[float] = []
        deadline = perf_counter() + TIMING_SECONDS
        while not medians or (perf_counter() < deadline and len(medians) < TIMED_PASSES):
            medians.append(float(np.median([self._seconds(query, method) for query in queries])))
        return 1000 * min(medians)

    def _seconds(self, query: StoredQuery, method: Method) -> float:
        start = perf_counter()
        with suppress(NothingToMatchError):
            self.collection.search(query, method)
        return perf_counter() - start


def _ids(method: Method, stage: FirstStage | None) -> Array:
    """A query with nothing to match finds nothing."""
    if isinstance(method, Listed):
        return method.ids
    if stage is None:
        return np.empty(0, int)
    ids = method.rank(stage, None).ids
    if len(ids) != len(stage.first.ids):  # an item that came twice would count twice
        raise UserError(
            f"{name_of(method)} returned an item twice, the query itself, or no item's id. "
            "`qe-demo check` tells which."
        )
    return ids
