"""AP before and after expansion for a handful of queries, which the app offers by gain or loss."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qe_demo.collection import store
from qe_demo.collection.collection import Collection
from qe_demo.evaluation.runs import QuerySet, Subject
from qe_demo.rerank.method import Baseline, Method
from qe_demo.rerank.methods import DEFAULT, choose

CACHE = "overview.json"
MAX_QUERIES = 70


class Glance(NamedTuple):
    subject: Subject
    before: float | None = None
    after: float | None = None

    @property
    def gain(self) -> float:
        return (self.after or 0) - (self.before or 0)


def offered_queries(collection: Collection) -> QuerySet:
    return QuerySet.of(collection, max(10, min(MAX_QUERIES, 10**7 // len(collection))))


def overview(collection: Collection, method: Method) -> list[Glance]:
    queries, protocols = offered_queries(collection), list(collection.truth.protocols)
    if not protocols:
        return [Glance(subject) for subject in queries.subjects]
    runs = queries.run([Baseline(), method], "Scoring the queries")
    before, after = (run.average_precisions(protocols[0]) for run in runs)
    return [Glance(s, before.get(i), after.get(i)) for i, s in enumerate(queries.subjects)]


def stored_overview(collection: Collection, folder: Path) -> list[Glance]:
    """The default method's, kept beside the collection so that the app's first screen is quick."""
    method = choose(DEFAULT)
    key = [store.version(folder), repr(method)]
    with suppress(OSError, ValueError, KeyError, TypeError):
        cached = json.loads((folder / CACHE).read_bytes())
        if cached["key"] == key:
            pairs = zip(offered_queries(collection).subjects, cached["scores"], strict=True)
            return [Glance(subject, *scores) for subject, scores in pairs]
    glances = overview(collection, method)
    with suppress(OSError):  # a read-only collection just computes it at each launch
        scores = [glance[1:] for glance in glances]
        (folder / CACHE).write_text(json.dumps({"key": key, "scores": scores}))
    return glances
