"""Cosine search: a first pass over 8-bit codes, then exact scores for what it finds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import faiss
import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import is_interpreted
from qe_demo.progress import track
from qe_demo.search.cell_neighbours import Cells
from qe_demo.search.first_pass import ByteCodes, candidates, ceilings, ranked
from qe_demo.search.ranking import Ranking, best, stored_ids
from qe_demo.search.threads import in_parallel, one_thread
from qe_demo.sources.vectors import unit_query, unit_rows

MAX_EXACT_ITEMS = 200_000  # beyond this the first pass visits only the query's nearest cells
CELLS_PER_QUERY = 256
APPROXIMATE_DEPTH = 512
SPARE = 32  # extra candidates at least, in case rounding to 8 bits has misplaced some
MAX_CANDIDATES = 4000  # putting them in order takes time as the square of their number
MAX_SCANNED = 2**19  # exact scores that are computed at a time
BLOCK = 120  # searches that one thread takes at a time


@dataclass(frozen=True, eq=False)
class DenseIndex:
    vectors: Array  # (n, d) float32, rows of length 1
    packed_codes: Array  # the faiss index of the first pass, serialised

    has_local_features = False

    @classmethod
    def build(cls, vectors: Array) -> "DenseIndex":
        count, length = vectors.shape
        kind = "SQ8" if count <= MAX_EXACT_ITEMS else f"IVF{2 * int(count**0.5)},SQ8"
        codes = faiss.index_factory(length, kind, faiss.METRIC_INNER_PRODUCT)
        if count > MAX_EXACT_ITEMS:
            codes.nprobe, codes.cp.max_points_per_centroid = CELLS_PER_QUERY, 64
        for step in track([codes.train, codes.add], "Compressing the vectors"):
            step(vectors)
        return cls(vectors, faiss.serialize_index(codes))

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def is_approximate(self) -> bool:
        return hasattr(self._codes, "nprobe")

    @cached_property
    def _codes(self) -> faiss.Index:
        return faiss.deserialize_index(self.packed_codes)

    @cached_property
    def _bytes(self) -> ByteCodes:
        return ByteCodes.of(self._codes)

    def encode(self, vector: Array) -> Array:
        return unit_query(vector, self.vectors.shape[1])

    def item(self, item: int) -> Array:
        return self.vectors[item]

    def item_query(self, item: int, region: Array | None) -> Array | None:
        return self.item(item) if region is None else None

    def features(self, query: Array) -> None:
        return None

    def embedding(self, query: Array) -> "Embedding":
        return Embedding(self, query)

    def search(self, query: Array, top: int | None) -> Ranking:
        return self.search_each([query], top)[0]

    def search_each(self, queries: Sequence[Array], top: int | None) -> list[Ranking]:
        """A query's result does not depend on the others, with which it shares a first pass."""
        matrix = np.array(queries, np.float32)
        if self._is_deep(top):
            return [self._deep_search(query, top) for query in matrix]
        if top is None:
            return self._scan_each(matrix, top)
        if not self.is_approximate:
            return self._exactly(matrix, top, top + SPARE + top // 8)
        return self._in_nearest_cells(matrix, top)

    def _exactly(self, queries: Array, top: int, count: int) -> list[Ranking]:
        """From `count` candidates; and from more, for a query that may have missed an item."""
        if is_interpreted() or count > min(MAX_CANDIDATES, len(self) // 4):
            return self._scan_each(queries, top)  # a first pass would spare no time
        ids, estimates = candidates(self._bytes, queries, count)
        scores = self._scores(queries, ids)
        best_ids, best_scores = ranked(ids, scores, top)
        rankings = list(map(Ranking, best_ids, best_scores))
        (unsure,) = (best_scores[:, -1] <= ceilings(scores, estimates)).nonzero()
        if len(unsure):
            again = self._exactly(queries[unsure], top, 3 * count)
            for row, ranking in zip(unsure, again, strict=True):
                rankings[row] = ranking
        return rankings

    def _in_nearest_cells(self, queries: Array, top: int) -> list[Ranking]:
        # The same candidates however few are asked for, or `top` could change which are found.
        with one_thread():
            _, ids = self._codes.search(queries, APPROXIMATE_DEPTH + SPARE)
        ids.sort()
        is_full = ids[:, 0] >= 0  # faiss pads with -1
        ids = stored_ids(ids * is_full[:, None], len(self))
        found = zip(queries, ids, self._scores(queries, ids), is_full, strict=True)
        return [
            Ranking(ids, scores).rescored(scores).top(top) if full else self._scan(query, top)
            for query, ids, scores, full in found
        ]

    def _is_deep(self, top: int | None) -> bool:
        return self.is_approximate and (top is None or top > APPROXIMATE_DEPTH)

    def neighbours(self, top: int) -> Iterator[tuple[int, Ranking]]:
        cells = Cells.of(self._codes, self.vectors) if self.is_approximate else None

        def search_block(items: Array) -> Iterable[tuple[int, Ranking]]:
            queries = self.vectors[items]
            if not cells:
                return zip(items.tolist(), self.search_each(list(queries), top), strict=True)
            ids = cells.candidates(queries, top + SPARE)
            found = ranked(ids, self._scores(queries, ids), min(top, ids.shape[1]))
            return zip(items.tolist(), map(Ranking, *found), strict=True)

        in_order = np.split(np.arange(len(self)), range(BLOCK, len(self), BLOCK))
        return chain.from_iterable(in_parallel(search_block, cells.blocks() if cells else in_order))

    def _deep_search(self, query: Array, top: int | None) -> Ranking:
        """Begin as a shallow search does, so that an evaluation measures what users get."""
        head, rest = self.search(query, APPROXIMATE_DEPTH), self._scan(query, top)
        rest = rest.only(~np.isin(rest.ids, head.ids))
        scores = np.append(head.scores, rest.scores.clip(max=head.scores[-1]))
        return Ranking(np.append(head.ids, rest.ids), scores).top(top)

    def scores(self, query: Array) -> Array:
        return self._all_scores(np.array([query], np.float32))[0]

    def _scan(self, query: Array, top: int | None) -> Ranking:
        return best(self.scores(query), top)

    def _scan_each(self, queries: Array, top: int | None) -> list[Ranking]:
        size = max(MAX_SCANNED // len(self), 1)
        blocks = (queries[start : start + size] for start in range(0, len(queries), size))
        return [best(scores, top) for block in blocks for scores in self._all_scores(block)]

    def _all_scores(self, queries: Array) -> Array:
        """(q, n). Each item is read from memory once."""
        rows, items = np.tile(np.arange(len(queries)), len(self)), np.arange(len(self))
        cosines = self._cosines(queries, rows, items.repeat(len(queries)))
        return np.ascontiguousarray(cosines.reshape(len(self), -1).T)

    def _scores(self, queries: Array, ids: Array) -> Array:
        """Each query's cosines with its row of ids, one at a time, so that duplicates tie."""
        if len(ids) == 1:
            return self._cosines(queries, np.zeros(ids.size, np.int64), ids[0])[None]
        order = ids.argsort(axis=None)  # item by item, so that each is read from memory once
        scores = np.empty(ids.size, np.float32)
        scores[order] = self._cosines(queries, order // ids.shape[1], ids.take(order))
        return scores.reshape(ids.shape)

    def _cosines(self, queries: Array, rows: Array, items: Array) -> Array:
        cosines = np.empty(len(items), np.float32)
        pointers = map(faiss.swig_ptr, (queries, rows, self.vectors, items, cosines))
        with one_thread():
            faiss.pairwise_indexed_inner_product(queries.shape[1], len(items), *pointers)
        return cosines


@dataclass(frozen=True, eq=False)
class Embedding:
    """A query's vector, and the index that holds the items'."""

    index: DenseIndex
    query: Array


@dataclass(frozen=True, eq=False)
class CentredIndex(DenseIndex):
    """For descriptors that we compute ourselves, which separate better without their mean."""

    originals: Array  # kept, because the mean moves when photos are added
    centre: Array

    @classmethod
    def build(cls, vectors: Array) -> "CentredIndex":
        # Dividing by n + 1 keeps a lone photo, or a set of copies, off the origin.
        centre = vectors.sum(axis=0) / (len(vectors) + 1)
        index = DenseIndex.build(unit_rows(vectors - centre))
        return cls(index.vectors, index.packed_codes, vectors, centre)

    def encode(self, vector: Array) -> Array:
        return super().encode(super().encode(vector) - self.centre)
