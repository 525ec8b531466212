"""Which of two methods is better, without labels: judge only where they disagree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from qe_demo.collection.collection import Collection
from qe_demo.errors import NothingToMatchError
from qe_demo.evaluation.judgements import Judgements
from qe_demo.evaluation.running_interval import TOP, Estimate, Population
from qe_demo.progress import track
from qe_demo.rerank.method import Method
from qe_demo.rerank.methods import choose
from qe_demo.search.threads import first_alone
from qe_demo.sources.queries import ItemQuery, StoredQuery

SAMPLED_QUERIES = 1000


class Question(NamedTuple):
    """Is this item relevant to this query? It tells nothing of which method returned it."""

    query: str
    item: str


class Pair(NamedTuple):
    query: str
    of_first: str
    of_second: str

    @property
    def questions(self) -> list[Question]:
        return sorted((Question(self.query, item) for item in self[1:]), key=_lot)


@dataclass(frozen=True, eq=False)
class Disagreements:
    """Where two methods' top tens differ, in the random order in which they are to be judged."""

    queries: Mapping[str, StoredQuery]
    pairs: list[Pair]
    population: Population

    @classmethod
    def of(
        cls, collection: Collection, first: str | Method, second: str | Method
    ) -> "Disagreements":
        """Search a sample of the topics, or else of the items, with both methods.

        Args:
            collection: It needs no labels, and none are read.
            first, second: As `search` takes them.

        Returns:
            The questions to ask, and what the answers say.

        Example:
            >>> test, answers = Disagreements.of(album, "baseline", "aqe"), Judgements(album)
            >>> answers.record(*test.next_question(answers), relevant=True)
            >>> test.estimate(answers).finding
        """
        methods, names = (choose(first), choose(second)), collection.names
        topics, depth = collection.truth.topic_rows, max(method.depth for method in methods)
        queries: dict[str, StoredQuery] = {
            name: collection.topic(name) if topics else ItemQuery(collection.item_id(name))
            for name in nsmallest(SAMPLED_QUERIES, topics or names, key=_lot)
        }

        def pairs_of(name: str) -> list[Pair]:
            try:
                stage = collection.first_stage(queries[name], depth)
            except NothingToMatchError:
                return []
            one, other = ([names[i] for i in method.rank(stage, TOP).ids] for method in methods)
            only = [i for i in one if i not in other], [i for i in other if i not in one]
            return [Pair(name, *items) for items in zip(*only, strict=True)]

        found = first_alone(pairs_of, queries, all(method.is_thread_safe for method in methods))
        by_query = list(track(found, "Searching with both methods", len(queries), "query"))
        pairs = list(chain.from_iterable(by_query))
        sum_of_squares = sum(len(of_query) ** 2 for of_query in by_query)
        population = Population(len(pairs), sum_of_squares, len(queries), len(topics or names))
        return cls(queries, pairs, population).shuffled()

    def shuffled(self, seed: int = 0) -> "Disagreements":
        return replace(self, pairs=sorted(self.pairs, key=lambda p: _lot((seed, *p.questions))))

    def questions(self) -> Iterator[Question]:
        return (question for pair in self.pairs for question in pair.questions)

    def next_question(self, answers: Judgements) -> Question | None:
        return next((each for each in self.questions() if answers.get(*each) is None), None)

    def last_answered(self, answers: Judgements) -> Question | None:
        last = None
        for question in self.questions():
            if answers.get(*question) is None:
                break
            last = question
        return last

    def estimates(self, answers: Judgements) -> Iterator[Estimate]:
        """At the start, and after each pair. Answers beyond the first gap are no random sample."""
        for_first = for_second = 0
        yield self.population.estimate(0, 0, 0)
        for judged, (query, *items) in enumerate(self.pairs, 1):
            first, second = (answers.get(query, item) for item in items)
            if first is None or second is None:
                return
            for_first, for_second = for_first + (first > second), for_second + (second > first)
            yield self.population.estimate(for_first, for_second, judged)

    def estimate(self, answers: Judgements) -> Estimate:
        return [*self.estimates(answers)][-1]


def _lot(key: object) -> bytes:
    """Random, but fixed by names, so that earlier answers still come first after an update."""
    return blake2b(ascii(key).encode(), digest_size=8).digest()
