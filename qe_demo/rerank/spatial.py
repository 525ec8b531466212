"""Spatial verification (Philbin 2007), and query expansion with what it verifies (Chum 2007)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from qe_demo.arrays import Array
from qe_demo.rerank.method import FirstStage, Method, Ranking, setting
from qe_demo.rerank.settings import Grid
from qe_demo.rerank.sharing import shared
from qe_demo.search.asmk import AsmkIndex, Matches
from qe_demo.search.geometry import Alignment, align, seen_in_query
from qe_demo.search.ranking import best
from qe_demo.search.vocabulary import Signature

MAX_EXPANSIONS = 50


@dataclass(frozen=True)
class FeatureMethod(Method):
    """A method that reads the local features of the top results."""

    needs_local_features = True
    grid: ClassVar[Grid] = {
        "shortlist": (*range(5, 50, 5), *range(50, 150, 10), *range(150, 300, 40), 300)
    }

    shortlist: int = setting(
        100, "Shortlist", "How many top results are examined.", low=1, high=300
    )

    @property
    def depth(self) -> int:
        return max(super().depth, self.shortlist)

    def alignment(self, stage: FirstStage, item: int) -> Alignment:
        """The item's matches as this method sees them, for the match view."""
        return align(stage.features.index, stage.features.query, np.array([item]))[0]

    def verified(self, stage: FirstStage) -> list[Alignment]:
        aligned: dict[int, Alignment] = shared("alignments", dict)  # grows with the shortlist
        items = stage.first.ids[: self.shortlist].tolist()
        new = np.array([item for item in items if item not in aligned], int)
        if len(new):
            aligned |= {a.item: a for a in align(stage.features.index, stage.features.query, new)}
        alignments = (aligned[item] for item in items)
        return sorted((a for a in alignments if a.is_verified), key=lambda a: -a.inlier_count)


@dataclass(frozen=True)
class Spatial(FeatureMethod):
    def rerank(self, stage: FirstStage) -> Ranking:
        return _verified_first(self.verified(stage), stage.first)


@dataclass(frozen=True)
class SpatialExpansion(FeatureMethod):
    """Average the query with the verified results' features that fall inside it."""

    def rerank(self, stage: FirstStage) -> Ranking:
        own = shared(
            "the query's scores", partial(stage.features.index.scores, stage.features.query)
        )
        return expanded(stage, own, self.verified(stage))


def expanded(stage: FirstStage, own: Array, verified: list[Alignment]) -> Ranking:
    """The verified results, then all by the mean of the query's `own` scores and of theirs."""
    others = [
        shared(("scores", a.item), partial(stage.features.index.scores, view_of(stage, a)))
        for a in verified[:MAX_EXPANSIONS]
    ]
    return _verified_first(verified, best(np.mean([own, *others], axis=0)).without(stage.item))


def total_votes(index: AsmkIndex, weights: Array, matches: Matches, votes: Array) -> Array:
    """Each item's score as ASMK* sums it, from the query's word `weights` and a vote a match."""
    totals = np.bincount(matches.images, weights.take(matches.query_rows) * votes, len(index))
    return totals / index.normalisers(weights)


def view_of(stage: FirstStage, alignment: Alignment) -> Signature:
    """A verified result's features that fall inside the query."""
    make = partial(seen_in_query, stage.features.index, stage.features.query, alignment)
    return shared(("view", alignment.item), make)


def _verified_first(verified: list[Alignment], rest: Ranking) -> Ranking:
    """Verified items score their inliers, which is more than any similarity."""
    ids = np.array([alignment.item for alignment in verified], int)
    rest = rest.only(~np.isin(rest.ids, ids))
    inliers = [alignment.inlier_count for alignment in verified]
    return Ranking(np.append(ids, rest.ids), np.append(inliers, rest.scores))
