"""Several descriptors as one index: score = sum over them of weight * standard score.

A standard score counts deviations from the mean of that query's scores over all items, so the
descriptors' own scales do not matter. The weights are found without labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import NothingToMatchError
from qe_demo.progress import track
from qe_demo.search.asmk import LocalFeatures
from qe_demo.search.index import SingleIndex
from qe_demo.search.ranking import Ranking, best
from qe_demo.search.space import LearnedSpace, vectors_of
from qe_demo.search.threads import in_parallel
from qe_demo.search.whitening import PROBES, cohesion

LOCAL_POWER = 0.25  # or a few near-copies would leave nothing of all the other ASMK* scores
CIRCLE = 5
LEAST_COHESION = 0.01

Encodings = tuple[object, ...]  # one for each member; None where it has nothing to match


class Term(NamedTuple):
    """What one descriptor adds to an item's score, and the item's rank by it alone."""

    amount: float
    rank: int


@dataclass(frozen=True, eq=False)
class Member:
    index: SingleIndex
    space: LearnedSpace | None  # in which its vectors are compared
    weight: float = 1

    def scores(self, query: object) -> Array:
        """(n,) its terms, with the mean 0."""
        if query is None:
            return np.zeros(len(self.index), np.float32)
        if embedding := self.index.embedding(query):
            embedding = self.space.embedding(embedding.query) if self.space else embedding
            scores = embedding.index.scores(embedding.query)
        else:
            scores = self.index.scores(query).clip(0) ** LOCAL_POWER
        return self.weight * (scores - scores.mean()) / (scores.std() or 1)

    def cohesion(self) -> float:
        """How often an item's neighbours are each other's: the more, the truer they are."""

        def nearest(item: int) -> Array:
            return best(self.scores(self.index.item(item)), CIRCLE + 1).without(item).ids[:CIRCLE]

        def nearest_of(items: Array) -> Array:
            return np.array(list(track(in_parallel(nearest, items), "Weighing", len(items))))

        probes = np.random.default_rng(0).permutation(len(self.index))[:PROBES]
        return cohesion(nearest_of, probes) if len(self.index) > 1 else 1


@dataclass(frozen=True, eq=False)
class FusedIndex:
    members: Sequence[Member]

    is_approximate = False

    @classmethod
    def build(cls, indexes: Sequence[SingleIndex]) -> "FusedIndex":
        members = []
        for index in indexes:
            vectors = vectors_of(index)
            members.append(Member(index, None if vectors is None else LearnedSpace.of(vectors)))
        cohesions = [max(member.cohesion(), LEAST_COHESION) for member in members]
        weighed = zip(members, cohesions, strict=True)
        return cls([replace(member, weight=own / sum(cohesions)) for member, own in weighed])

    def __len__(self) -> int:
        return len(self.members[0].index)

    @property
    def has_local_features(self) -> bool:
        return any(member.index.has_local_features for member in self.members)

    def item(self, item: int) -> Encodings:
        return tuple(member.index.item(item) for member in self.members)

    def scores(self, query: Encodings) -> Array:
        if all(part is None for part in query):
            raise NothingToMatchError
        return np.array(self._by_member(query), np.float32).sum(axis=0)

    def search(self, query: Encodings, top: int | None) -> Ranking:
        return best(self.scores(query), top)

    def neighbours(self, top: int) -> Iterator[tuple[int, Ranking]]:
        return in_parallel(lambda item: (item, self.search(self.item(item), top)), range(len(self)))

    def features(self, query: Encodings) -> LocalFeatures | None:
        pairs = zip(self.members, query, strict=True)
        found = (member.index.features(part) for member, part in pairs if part is not None)
        return next(filter(None, found), None)

    def embedding(self, query: Encodings) -> None:
        """The fused score is no cosine of any two vectors."""

    def terms(self, query: Encodings, item: int, own: int | None) -> list[Term]:
        """One for each member. `own` is the query's id, which takes no rank."""
        return [
            Term(
                float(scores[item]),
                1 + int((np.delete(scores, [own] if own is not None else []) > scores[item]).sum()),
            )
            for scores in self._by_member(query)
        ]

    def _by_member(self, query: Encodings) -> list[Array]:
        return [member.scores(part) for member, part in zip(self.members, query, strict=True)]
