"""Running methods over a collection's queries, one query at a time."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from qe_demo.arrays import Array
from qe_demo.collection.collection import Collection
from qe_demo.errors import NothingToMatchError, UserError
from qe_demo.evaluation.metrics import CUTOFFS, Marked
from qe_demo.progress import track
from qe_demo.rerank.method import Method
from qe_demo.sources.truth import Topic

Subject = Topic[int] | int  # a query from outside, or an item
KEPT_RESULTS = 1000
TIMED_QUERIES, TIMED_PASSES, TIMING_SECONDS = 11, 4, 0.4
MAX_RANKED = 10**8  # queries x items that are ranked without being asked to


@dataclass(eq=False)
class Run:
    """One method's results. `scores[protocol][query's position]` is AP, then P@k for CUTOFFS."""

    scores: dict[str, dict[int, list[float]]]
    rankings: list[Array] = field(default_factory=list)
    milliseconds: float = float("nan")

    def average_precisions(self, protocol: str) -> dict[int, float]:
        return {query: 100 * scores[0] for query, scores in self.scores[protocol].items()}

    def mean(self, protocol: str) -> float:
        return float(np.mean(list(self.average_precisions(protocol).values())))


@dataclass(frozen=True, eq=False)
class QuerySet:
    collection: Collection
    subjects: Sequence[Subject]
    available: int

    @classmethod
    def of(cls, collection: Collection, limit: int | None = None) -> "QuerySet":
        """The benchmark's queries, or else the items; a seeded sample if they exceed `limit`."""
        truth = collection.truth
        pool: Sequence[Subject] | Array = truth.topics or truth.items_with_a_match
        if not len(pool):
            pool = range(len(collection))
        if limit is None:
            limit = max(100, MAX_RANKED // len(collection))
        if limit < 1:
            raise UserError(f"The number of queries must be at least 1, not {limit}.")
        picks = np.random.default_rng(0).choice(len(pool), min(limit, len(pool)), replace=False)
        subjects = [pool[pick] if truth.topics else int(pool[pick]) for pick in sorted(picks)]
        return cls(collection, subjects, len(pool))

    @property
    def names(self) -> list[str]:
        return [self.collection.name_of(subject) for subject in self.subjects]

    def title(self, protocol: str) -> str:
        truth = self.collection.truth
        scored = f"{sum(truth.judge(subject, protocol) is not None for subject in self.subjects):,}"
        if len(self.subjects) < self.available:
            scored = f"a random sample of {scored} of the {self.available:,}"
        return f"{truth.protocol(protocol).title}: {scored} queries, {len(self.collection):,} items"

    def run(self, methods: Sequence[Method], stage: str = "Ranking") -> list[Run]:
        """Rank everything for each query. A query with nothing to match finds nothing."""
        truth = self.collection.truth
        runs = [Run({protocol: {} for protocol in truth.protocols}) for _ in methods]
        for position, subject in enumerate(track(self.subjects, stage, unit="query")):
            judgements = {p: j for p in truth.protocols if (j := truth.judge(subject, p))}
            try:
                query = self.collection.first_stage(subject)
            except NothingToMatchError:
                query = None
            for method, run in zip(methods, runs, strict=True):
                ids = method.rank(query, None).ids if query else np.empty(0, int)
                run.rankings.append(ids[:KEPT_RESULTS].astype(np.int32))
                for protocol, judgement in judgements.items():
                    marked = Marked.of(ids, judgement)
                    precisions = map(marked.precision_at, CUTOFFS)
                    run.scores[protocol][position] = [marked.average_precision, *precisions]
        return runs

    def time(self, method: Method) -> float:
        """Milliseconds for a whole search for the top 100: the median of some evenly spread
        queries, in the quietest of the passes that fit into the time allowed."""
        subjects = self.subjects[:: math.ceil(len(self.subjects) / TIMED_QUERIES)]
        medians: list[float] = []
        deadline = perf_counter() + TIMING_SECONDS
        while not medians or (perf_counter() < deadline and len(medians) < TIMED_PASSES):
            medians.append(float(np.median([self._seconds(s, method) for s in subjects])))
        return 1000 * min(medians)

    def _seconds(self, subject: Subject, method: Method) -> float:
        start = perf_counter()
        with suppress(NothingToMatchError):
            self.collection.search(subject, method)
        return perf_counter() - start
