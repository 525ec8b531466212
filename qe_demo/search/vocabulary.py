"""The visual vocabulary: it turns a photo's features into words and 128-bit codes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import faiss
import numpy as np

from qe_demo.arrays import Array, unit
from qe_demo.compiled import compiled_form_of, is_interpreted
from qe_demo.progress import track
from qe_demo.search.cores import CORES
from qe_demo.search.nearest_words import WordFinder
from qe_demo.search.threads import at_once, in_parallel, one_thread

BITS = 128
MIN_WORDS, MAX_WORDS = 16_384, 65_536  # with fewer, one photo's features blur into each other
FEATURES_PER_WORD = 80  # which grows the words with the collection, and keeps their lists short
FEWEST_PER_WORD = 4  # in a collection too small for MIN_WORDS
SAMPLES_PER_WORD, MAX_SAMPLES = 40, 1_500_000
LEAST_FOR_A_CORE = 256  # features
FAISS_SEED = 1234  # its default
SCALE = 320  # a rotated unit vector's coordinates times this fit a signed byte


class Signature(NamedTuple):
    """A photo as ASMK* sees it: one code for each word that it holds."""

    words: Array  # (w,) ascending
    codes: Array  # (w, 2) uint64
    points: Array  # (w, 2) where the word's strongest feature lies

    def only(self, keep: Array) -> "Signature":
        return Signature(self.words[keep], self.codes[keep], self.points[keep])


@dataclass(frozen=True, eq=False)
class Vocabulary:
    mean: Array
    projection: Array
    cells: Array  # the first level of the k-means
    centres: Array  # (words, 128) int8

    @classmethod
    def train(cls, sample: Array, words: int, seed: int = 0) -> "Vocabulary":
        """Two-level k-means, which gives each cell its share of about this many words."""
        if not len(sample):
            sample = np.zeros((1, BITS), np.uint8)
        roots = _root_sift(sample[:: len(sample) // 100_000 + 1])
        mean = roots.mean(axis=0)
        projection, points = _whitening(roots - mean, seed), np.empty(sample.shape, np.float32)
        for part in (slice(start, start + 2**15) for start in range(0, len(sample), 2**15)):
            points[part] = _project(_root_sift(sample[part]) - mean, projection)
        cells = _k_means(points, min(2 * int(words**0.5), words), iterations=8, seed=seed)
        cell_of = faiss.knn(points, cells, 1)[1].ravel()

        def words_in(cell: int) -> Array:
            members = points[cell_of == cell]
            return _k_means(members, len(members) * words // len(points), iterations=5, seed=seed)

        filled = np.unique(cell_of)
        centres = list(track(in_parallel(words_in, filled), "Learning words", len(filled)))
        return cls(mean, projection, cells, np.concatenate(centres).round().astype(np.int8))

    def __len__(self) -> int:
        return len(self.centres)

    def encode(self, features: Array, assignments: int = 1) -> Signature:
        """Each bit is the sign of the summed residuals of the features assigned to a word."""
        points, nearest = self._assign(features["sift"], assignments)
        nearest = nearest.T.ravel()
        order = np.argsort(nearest.astype(np.min_scalar_type(len(self) - 1)), kind="stable")
        order = order[nearest[order] >= 0]
        assigned, feature = nearest[order], order % max(len(features), 1)
        starts = np.flatnonzero(np.diff(assigned, prepend=-1))
        words = assigned[starts]
        signs = _residual_signs(points, feature, starts, self.centres.take(words, axis=0))
        codes = np.packbits(signs).view(np.uint64).reshape(-1, 2)
        return Signature(words, codes, features["point"].take(feature[starts], axis=0))

    def _assign(self, sift: Array, count: int) -> tuple[Array, Array]:
        """The features as points, and each one's nearest words."""
        finder = self._finder

        @one_thread()
        def assign(part: Array) -> tuple[Array, Array]:
            points = _project(_root_sift(part) - self.mean, self.projection).astype(np.int16)
            return points, finder.nearest(points, count)

        if count == 1 or is_interpreted():
            return assign(sift)
        # A query has several assignments, and someone waits for it, so it gets every core.
        parts = np.array_split(sift, min(CORES, len(sift) // LEAST_FOR_A_CORE + 1))
        points, nearest = zip(*at_once(assign, parts), strict=True)
        return np.concatenate(points), np.concatenate(nearest)

    @cached_property
    def _finder(self) -> WordFinder:
        return WordFinder.of(self.cells, self.centres)


def scaled_to(features: int) -> tuple[int, int]:
    """The words for a collection with this many features, and the features to learn them from."""
    words = min(max(features // FEATURES_PER_WORD, MIN_WORDS), MAX_WORDS)
    words = max(min(words, features // FEWEST_PER_WORD), 1)
    return words, min(words * SAMPLES_PER_WORD, MAX_SAMPLES)


def _root_sift(sift: Array) -> Array:
    return unit(np.sqrt(sift, dtype=np.float32))


def _whitening(centred: Array, seed: int) -> Array:
    """Whiten halfway, then rotate at random so that every bit of a code carries as much."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(BITS, BITS)))[0]
    return (rotation @ (axes * variances.clip(1e-5) ** -0.25).T).astype(np.float32)


def _project(centred: Array, projection: Array) -> Array:
    """Project to unit length, and round to what a signed byte can hold."""
    # faiss's own product: NumPy's threads would fight faiss's over the cores.
    transform = faiss.LinearTransform(BITS, BITS, False)
    faiss.copy_array_to_vector(projection.flatten(), transform.A)
    transform.is_trained = True
    return np.rint(unit(transform.apply(centred)) * SCALE).clip(-127, 127)


def _signs_by_numpy(points: Array, features: Array, starts: Array, centres: Array) -> Array:
    counts = np.diff(starts, append=len(features))[:, None]
    return np.add.reduceat(points[features], starts, dtype=np.int32) > counts * centres


@compiled_form_of(_signs_by_numpy)
def _residual_signs(points: Array, features: Array, starts: Array, centres: Array) -> Array:
    """(w, 128) where a word's points sum to more than as many of its centre would.

    Each word has a row of `centres`, and a run of `features`, which are rows of `points`.
    """
    signs, sums = np.empty(centres.shape, np.bool_), np.zeros(centres.shape[1], np.int32)
    for word in range(len(starts)):
        end = starts[word + 1] if word + 1 < len(starts) else len(features)
        for feature in features[starts[word] : end]:
            for axis in range(len(sums)):
                sums[axis] += np.int32(points[feature, axis] - centres[word, axis])
        for axis in range(len(sums)):
            signs[word, axis], sums[axis] = sums[axis] > 0, 0
    return signs


def _k_means(points: Array, count: int, iterations: int, seed: int) -> Array:
    means = faiss.Kmeans(
        BITS,
        max(count, 1),
        niter=iterations,
        seed=FAISS_SEED + seed,
        min_points_per_centroid=1,
        max_points_per_centroid=128,
    )
    means.train(points)
    return means.centroids
