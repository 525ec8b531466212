"""ASMK* (Tolias, Avrithis and Jégou 2013) on an inverted file.

score(X, Y) = sum over shared words c of  weight_c * [1 - 2 * hamming_c / 128]+ ** 3,
divided by sqrt(sum of weight over X's words * the same over Y's), with weight_c = ln(n / n_c) ** 2.
n_c counts the photos that hold the word c, but those with nearly the same code only once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array, runs
from qe_demo.compiled import compiled_form_of
from qe_demo.errors import NothingToMatchError
from qe_demo.instructions import prefetch
from qe_demo.search.codes import bit_count, hamming
from qe_demo.search.features import within
from qe_demo.search.ranking import Ranking, best, stored_ids
from qe_demo.search.threads import in_parallel
from qe_demo.search.vocabulary import BITS, Signature, Vocabulary
from qe_demo.search.word_weights import REPEAT_DISTANCE, distinct_holders, idf_weights

QUERY_ASSIGNMENTS = 5
SELECTIVITY = np.clip(1 - 2 * np.arange(BITS + 1) / BITS, 0, None) ** 3  # by Hamming distance


class Matches(NamedTuple):
    """Pairs of a query's word and a database entry of the same word."""

    query_rows: Array
    entries: Array
    images: Array
    distances: Array

    def only(self, keep: Array) -> "Matches":
        return Matches(*(column[keep] for column in self))


class Lists(NamedTuple):
    """The parts of the inverted file that a query reads."""

    query_codes: Array  # for each of its words
    starts: Array  # of that word's entries
    ends: Array
    images: Array  # for each entry
    codes: Array


@dataclass(frozen=True, eq=False)
class AsmkIndex:
    """An entry is one word of one photo. Entries are sorted by word, then by photo."""

    vocabulary: Vocabulary
    offsets: Array  # (words + 1,) where each word's entries start
    images: Array
    codes: Array
    points: Array  # read only by the methods that use geometry
    norms: Array
    holders: Array | None = None  # each word's n_c; format 1 had none, and counted every photo

    is_approximate = False
    has_local_features = True

    @classmethod
    def build(cls, vocabulary: Vocabulary, signatures: Sequence[Signature]) -> "AsmkIndex":
        counts = np.zeros(len(vocabulary), np.int64)
        for signature in signatures:
            counts[signature.words] += 1
        offsets = np.cumsum([0, *counts])
        images = np.empty(offsets[-1], np.min_scalar_type(len(signatures)))
        codes, points = np.empty((offsets[-1], 2), np.uint64), np.empty((offsets[-1], 2), "f2")
        free = offsets[:-1].copy()
        for image, signature in enumerate(signatures):
            entries = free[signature.words]
            images[entries], codes[entries] = image, signature.codes
            points[entries] = signature.points
            free[signature.words] += 1
        holders = distinct_holders(offsets, codes, REPEAT_DISTANCE)
        weights = idf_weights(holders, len(signatures))
        norms = np.sqrt([weights[signature.words].sum() or 1 for signature in signatures])
        return cls(vocabulary, offsets, images, codes, points, norms, holders)

    def __len__(self) -> int:
        return len(self.norms)

    @cached_property
    def weights(self) -> Array:
        holders = np.diff(self.offsets) if self.holders is None else self.holders
        return idf_weights(holders, len(self))

    @cached_property
    def _entries(self) -> tuple[Array, Array]:
        """Checked once, since compiled code would follow damaged numbers out of memory."""
        stored_ids(self.offsets, len(self.images) + 1)
        images, codes = stored_ids(self.images, len(self)).view(), self.codes.view()
        images.flags.writeable = codes.flags.writeable = False  # as when memory-mapped
        return images, codes

    def encode(self, features: Array) -> Signature:
        return _searchable(self.vocabulary.encode(features, QUERY_ASSIGNMENTS))

    def item(self, item: int) -> Signature:
        return self.signature(np.flatnonzero(self.images == item))

    def item_query(self, item: int, region: Array | None) -> Signature:
        whole = self.item(item)
        return _searchable(whole if region is None else whole.only(within(whole.points, region)))

    def features(self, query: Signature) -> "LocalFeatures":
        return LocalFeatures(self, query)

    def embedding(self, query: Signature) -> None:
        return None

    def signature(self, entries: Array) -> Signature:
        words = np.searchsorted(self.offsets, entries, side="right") - 1
        return Signature(words, self.codes.take(entries, axis=0), self.points.take(entries, axis=0))

    def matches(self, query: Signature) -> Matches:
        return _matches(self._lists(query))

    def _lists(self, query: Signature) -> Lists:
        starts, ends = self.offsets[query.words], self.offsets[query.words + 1]
        return Lists(np.array(query.codes, order="C"), starts, ends, *self._entries)

    def scores(self, query: Signature) -> Array:
        weights = self.weights[query.words]
        totals = _totals(weights, len(self), self._lists(query))
        return (totals / self.normalisers(weights)).astype(np.float32)

    def normalisers(self, weights: Array) -> Array:
        """(n,) what each photo's votes are divided by, for a query whose words weigh this."""
        return self.norms * np.sqrt(weights.sum() or 1)

    def search(self, query: Signature, top: int | None) -> Ranking:
        return best(self.scores(query), top)

    def neighbours(self, top: int) -> Iterator[tuple[int, Ranking]]:
        """Each item with its own search. Both sides use stored codes, so it is symmetric."""
        return in_parallel(lambda item: (item, self.search(self.item(item), top)), range(len(self)))


@dataclass(frozen=True, eq=False)
class LocalFeatures:
    """A query's features, and the index that holds the items'."""

    index: AsmkIndex
    query: Signature


def _searchable(query: Signature) -> Signature:
    if not len(query.words):
        raise NothingToMatchError
    return query


def _matches(lists: Lists) -> Matches:
    query_codes, starts, ends, images, codes = lists
    lengths = ends - starts
    entries = runs(starts, lengths)
    distances = hamming(codes.take(entries, axis=0), query_codes.repeat(lengths, axis=0))
    rows = np.arange(len(lengths)).repeat(lengths)
    return Matches(rows, entries, images.take(entries), distances)


def _totals_by_numpy(weights: Array, count: int, lists: Lists) -> Array:
    matches = _matches(lists)
    votes = SELECTIVITY.take(matches.distances) * weights.take(matches.query_rows)
    return np.bincount(matches.images, votes, count)


@compiled_form_of(_totals_by_numpy)
def _totals(weights: Array, count: int, lists: Lists) -> Array:
    """(count,) each photo's sum of weight * selectivity over the words that it shares."""
    query_codes, starts, ends, images, codes = lists
    totals = np.zeros(count)
    for word in range(len(weights)):
        soon = min(word + 2, len(weights) - 1)
        for entry in range(starts[soon], ends[soon], 4):  # four codes fill a cache line
            prefetch(codes, (entry, 0))
            prefetch(images, (entry,))
        weight, low, high = weights[word], query_codes[word, 0], query_codes[word, 1]
        for entry in range(np.uint64(starts[word]), np.uint64(ends[word])):
            distance = bit_count(low ^ codes[entry, 0]) + bit_count(high ^ codes[entry, 1])
            totals[images[entry]] += weight * SELECTIVITY[distance]
    return totals
