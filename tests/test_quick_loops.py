"""The vectorised loops against slow, plain versions, compiled and as the first screen runs them."""

import numpy as np
import pytest

from qe_demo.compiled import interpreted
from qe_demo.search.nearest_words import PROBED_CELLS, WordFinder
from qe_demo.search.panels import as_panels, products
from qe_demo.search.ranking import falling
from qe_demo.search.selection import highest, highest_of_many, in_order


@pytest.fixture(params=[False, True], ids=["compiled", "interpreted"], autouse=True)
def both_ways(request):
    with interpreted(request.param):
        yield


@pytest.mark.parametrize("kind", [np.int8, np.int16])
def test_products_are_exact_for_any_shape(random, kind):
    for rows, items, length in [(1, 1, 2), (5, 17, 6), (6, 64, 128), (13, 81, 30), (0, 3, 4)]:
        left = random.integers(-(2**14), 2**14, (rows, length)).astype(np.int16)
        right = random.integers(-128, 128, (items, length)).astype(kind)
        found = products(left, as_panels(right))
        assert found[:, :items].tolist() == (left.astype(int) @ right.T).tolist()
        assert not found[:, items:].any()


@pytest.mark.parametrize("kind", [np.int32, np.float64])
def test_the_highest_scores_and_their_order_break_ties_by_position(random, kind):
    for size, levels in [(1, 5), (40, 1), (40, 3), (300, 50), (300, 10**9)]:
        scores = (random.integers(-levels, levels, size) / (kind == np.int32 or 7)).astype(kind)
        order = sorted(range(size), key=lambda position, scores=scores: -scores[position])
        assert in_order(scores.astype(float)).tolist() == order
        for count in (1, 2, size // 2 + 1, size, size + 3):
            assert highest(scores, count).tolist() == sorted(order[:count])


@pytest.mark.parametrize(("cells", "words", "spread"), [(20, 700, 25), (20, 700, 1), (2, 3, 25)])
def test_the_nearest_words_are_the_best_of_the_nearest_cells(random, cells, words, spread):
    """A spread of 1 makes many ties, and three words are fewer than are asked for."""

    def points(count):
        return 2 * random.integers(-spread, spread + 1, (count, 8))

    def nearest(point, among):
        return np.square(among - point).sum(axis=1).argsort(kind="stable")

    means, centres, queries = (
        points(cells) + random.integers(0, 2, (cells, 8)),
        points(words),
        points(60),
    )
    finder = WordFinder.of(means.astype(np.float32), centres.astype(np.int8))
    cell_of = np.empty(words, int)
    listed = finder.words.ids.reshape(-1, 16)
    for cell, ids in enumerate(np.split(listed, finder.starts[1:-1])):
        cell_of[ids[ids >= 0]] = cell
    distances = np.square(centres[:, None] - means).sum(axis=2)
    assert distances[np.arange(words), cell_of].tolist() == distances.min(axis=1).tolist()
    for query, found in zip(queries, finder.nearest(queries.astype(np.int16), 5), strict=True):
        probed = nearest(query, means)[:PROBED_CELLS]
        expected = [word for word in nearest(query, centres) if cell_of[word] in probed]
        assert found.tolist() == [*expected, -1, -1][:5]


@pytest.mark.parametrize("levels", [3, 10**6])
def test_a_long_row_gives_its_highest_scores(random, levels):
    scores = random.integers(-levels, levels, 1600).astype(np.int32)
    assert falling(scores).tolist() == np.argsort(-scores, kind="stable").tolist()
    for count in (1, 50, 51):
        chosen = highest_of_many(scores, count)
        assert (np.diff(chosen) > 0).all()
        assert sorted(scores[chosen]) == sorted(scores)[-count:]
