"""The peers against plain versions, or cases worked out by hand."""

import numpy as np
import pytest
from helpers import clustered
from scipy.spatial.distance import jensenshannon

from qe_demo import Collection
from qe_demo.arrays import shares, unit
from qe_demo.rerank.cas import _jensen_shannon
from qe_demo.rerank.hqe import _majority
from qe_demo.search.vocabulary import Signature

NODES = unit(clustered(61, classes=4)[0]).astype(float)  # the query, then the items
SIMILARITY = NODES @ NODES.T
ORDER = np.argsort(-SIMILARITY, axis=1)


@pytest.fixture(scope="module")
def scores():
    collection = Collection.from_vectors(NODES[1:])

    def by_item(method, **settings):
        result = collection.search(NODES[0], method, top=None, **settings)
        return result.scores[np.argsort(result.ids)]

    return by_item


@pytest.mark.parametrize(("name", "k", "power"), [("aqe", 10, 0), ("alpha-qe", 50, 3)])
def test_averaging(scores, name, k, power):
    query = NODES[0] + sum(
        max(SIMILARITY[0, z], 0) ** power * NODES[z] for z in ORDER[0, 1 : k + 1]
    )
    assert scores(name) == pytest.approx(NODES[1:] @ unit(query), abs=1e-5)


def test_k_reciprocal(scores):
    def reciprocal(i, k):
        return {j for j in ORDER[i, : k + 1] if i in ORDER[j, : k + 1]}

    distance = (1 - SIMILARITY) / (1 - SIMILARITY).max(axis=1, keepdims=True)
    encoding = np.zeros_like(distance)
    for i in range(len(NODES)):
        own, halves = reciprocal(i, 20), [reciprocal(j, 10) for j in reciprocal(i, 20)]
        members = list(own.union(*(half for half in halves if len(half & own) > 2 / 3 * len(half))))
        encoding[i, members] = shares(np.exp(-distance[i, members]))
    encoding = encoding[ORDER[:, :6]].mean(axis=1)
    jaccard = 1 - np.minimum(encoding[0], encoding).sum(1) / np.maximum(encoding[0], encoding).sum(
        1
    )
    assert scores("k-reciprocal") == pytest.approx(
        1 - (0.7 * jaccard + 0.3 * distance[0])[1:], abs=1e-5
    )


def test_gnn(scores):
    rows = np.array([np.isin(range(len(NODES)), order[:26]) for order in ORDER], float)
    for _ in range(2):
        rows = rows + rows.T
        rows = unit(
            np.array([SIMILARITY[i, o[:7]] ** 2 @ rows[o[:7]] for i, o in enumerate(ORDER)])
        )
    assert scores("gnn") == pytest.approx(
        (0.7 * rows @ rows[0] + 0.3 * SIMILARITY[0])[1:], abs=1e-5
    )


def test_database_diffusion(scores):
    similarity = SIMILARITY[1:, 1:]
    near = similarity >= np.sort(similarity)[:, [-8]]
    affinity = near * near.T * similarity.clip(0) ** 3 * (1 - np.eye(60))
    scale = affinity.sum(axis=1).clip(1e-9) ** -0.5
    start = SIMILARITY[0, 1:] ** 3 * np.isin(range(1, 61), ORDER[0, 1:11])
    exact = np.linalg.solve(np.eye(60) - 0.5 * scale[:, None] * affinity * scale, start)
    assert scores("diffusion", k=8, alpha=0.5) == pytest.approx(exact, abs=1e-4)


def test_lcdp(scores):
    squared = 2 - 2 * SIMILARITY
    sigma = np.sqrt(np.sort(squared)[:, 5])
    walk = shares(np.exp(-squared / np.outer(sigma, sigma)) * (squared <= np.sort(squared)[:, [5]]))
    diffused = walk
    for _ in range(3):
        diffused = walk @ diffused @ walk.T
    assert scores("lcdp", steps=3) == pytest.approx(diffused[0, 1:], abs=1e-5)


def on_a_circle(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_mutual_knn_follows_a_chain_before_a_nearer_stranger():
    collection = Collection.from_vectors(on_a_circle(-25, -26, -27, -28, 10, 21, 33))
    assert collection.search([1, 0], "mutual-knn", top=3, k=1).ids.tolist() == [4, 5, 6]


def test_knn_rerank_by_hand():
    # The query ranks 0, 1, 2. Item 0 ranks itself, the query, 2, 1, so its weight is 1 / (2 + 2).
    collection = Collection.from_vectors(on_a_circle(10, -20, 25))
    result = collection.search([1, 0], "knn-rerank", k=1)
    assert result.ids.tolist() == [0, 1, 2]
    assert result.scores == pytest.approx([1 + 1 / 4, 1 / 2 + 1 / 12, 1 / 3 + 1 / 8])


def test_the_sparse_jensen_shannon_divergence(random):
    rows = shares(random.random((12, 12)) * (random.random((12, 12)) < 0.4) + np.eye(12))
    plain = [[jensenshannon(p, q, base=2) ** 2 for q in rows] for p in rows]
    assert _jensen_shannon(rows) == pytest.approx(np.array(plain), abs=1e-9)


def test_hqe_takes_each_bit_by_majority():
    codes = np.array([[0b110, 0], [0b01, 0], [0b011, 0], [0b010, 0], [0b10, 0]], np.uint64)
    merged = _majority(Signature(np.array([4, 9, 4, 4, 9]), codes, np.zeros((5, 2))))
    assert merged.words.tolist() == [4, 9]
    assert merged.codes[:, 0].tolist() == [0b010, 0b01]  # the tie follows the earlier code
