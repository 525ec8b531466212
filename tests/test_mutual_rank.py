"""The fast method against docs/method.md, written out with dense matrices."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import stretched
from scipy.stats import zscore

from qe_demo import Collection, UserError, evaluate
from qe_demo.compiled import interpreted
from qe_demo.evaluation.studies import ablation_steps
from qe_demo.rerank.mutual_rank import POSTER, MutualRank


@cache
def collection_of(length):
    return Collection.from_vectors(stretched(360, length)[0])


@cache
def plain_votes(table):
    count = len(table)
    rank = np.full((count, count), table.width + 1.0)
    np.put_along_axis(rank, table.ids, np.arange(1, table.width + 1)[None], axis=1)
    np.fill_diagonal(rank, 0)
    raw = (1 + np.sqrt(rank * rank.T)) ** -2 * (rank <= 100)
    circle = raw * (rank <= 20) * (rank > 0)
    circle /= circle.sum(axis=1, keepdims=True)
    votes = raw
    for _ in range(3):
        votes = (0.1 * raw + 0.9 * votes @ circle.T) * (rank <= 100)
    return votes


def plain_shortlist(query, contents):
    """The top 300, scored again in the learned space if there is one, on the table's scale."""
    first, similarity = query.first.top(300)
    similarity, space, rows = similarity.astype(float), contents.space, contents.index.vectors
    if space:
        near = rows[first[:20]] @ rows[first[:20]].T
        remoteness = (1 - similarity[:20].mean()) / (1 - near[~np.eye(20, dtype=bool)].mean())
        trust = np.clip((2 - remoteness) / 1.5, 0, 1)
        learned = (space.readers[first] @ (query.descriptor - space.mean)) * space.scales[first]
        similarity = trust * zscore(learned) + (1 - trust) * zscore(similarity)
        first, similarity = first[np.argsort(-similarity)], -np.sort(-similarity)
    ours, theirs = similarity[5:100], contents.table.scores[first[0], 5:100]
    return first, theirs.mean() + (similarity - ours.mean()) / ours.std() * theirs.std()


def plain_scores(query, contents, method):
    table, (first, similarity) = contents.table, plain_shortlist(query, contents)
    s = dict(zip(first.tolist(), similarity.tolist(), strict=True))
    lists = [
        {j: score for j, score in zip(ids, scores, strict=True) if j != query.item}
        for ids, scores in zip(table.ids.tolist(), table.scores.tolist(), strict=True)
    ]
    query_votes = np.zeros(len(table))
    for place, x in enumerate(s, 1):
        back = 1 + sum(score > s[x] for score in lists[x].values())
        query_votes[x] = (1 + np.sqrt(place * back)) ** -2

    def in_reach(z):
        near = {j: score for j, score in lists[z].items() if j in table.ids[z, :100]}
        sees_query = z in s and sum(score > s[z] for score in lists[z].values()) <= len(near)
        return ({"query": s[z]} if sees_query else {}) | near

    pivots, (best, cosines) = list(s)[: method.m], query.first
    for _ in range(method.rounds):
        nodes = ["query", *pivots]
        rank = np.full((len(nodes), len(nodes)), np.inf)
        for i, z in enumerate(nodes):
            seen = s if z == "query" else in_reach(z)
            for place, other in enumerate(
                sorted(filter(set(nodes).__contains__, seen), key=lambda o: -seen[o]), 1
            ):
                rank[i, nodes.index(other)] = place
        linked = (rank <= method.k) & (method.k >= rank.T)
        rank[~linked] = 1
        affinity = linked * ((rank**method.b + rank.T**method.b) / 2) ** (-3 / method.b)
        affinity += np.eye(len(nodes)) / 4
        degree, prior = affinity.sum(axis=0), np.append(1, np.arange(1, len(nodes)) ** -1.25)
        u = np.linalg.solve(np.eye(len(nodes)) - method.alpha * affinity / degree, prior) / degree
        u /= u.sum()
        scores = (u[0] + 0.05) * query_votes + u[1:] @ plain_votes(table)[pivots]
        if query.item is not None:
            scores[query.item] = 0
        pivots = sorted(np.argsort(-scores).tolist(), key=lambda x: x != best[0])[: method.m]
    for places, power, weight in ((11, 6, 0.3), (51, 2, 0.018)):
        top = cosines[:places].astype(float)
        scores[best[:places]] += weight * ((top - top[-1]) / (top[0] - top[-1])) ** power
    scores[best[0]] = max(scores[best[0]], 1.001 * np.delete(scores, best[0]).max())
    return scores


def test_smoothed_votes_equal_the_plain_ones(vectors):
    table = vectors.table
    voted_for = np.column_stack([np.arange(len(table)), table.ids[:, :100]])
    assert table.votes == pytest.approx(
        np.take_along_axis(plain_votes(table), voted_for, 1), rel=1e-4
    )


@pytest.mark.parametrize("method", [MutualRank(), MutualRank(m=30, k=4, b=-2, alpha=0.6, rounds=3)])
@pytest.mark.parametrize("is_item", [True, False])
@pytest.mark.parametrize("length", [8, 40])
def test_scores_equal_the_plain_ones(random, method, is_item, length):
    collection = collection_of(length)
    assert bool(collection.contents.space) == (length == 40)
    query = collection.first_stage(
        7 if is_item else collection.index.vectors[7] + random.normal(0, 0.05, length)
    )
    result, expected = method.rank(query, None), plain_scores(query, collection.contents, method)
    assert result.scores == pytest.approx(expected[result.ids], abs=1e-6)


@pytest.mark.parametrize("method", [MutualRank(), MutualRank(k=1, m=1), POSTER])
def test_interpreted_loops_give_the_compiled_result(vectors, method):
    """Python also checks every index, which the compiled loops do not."""
    for subject in (3, vectors.index.vectors[5] + 0.1):
        with interpreted():
            plain = vectors.search(subject, method)
        fast = vectors.search(subject, method)
        assert plain.ids.tolist() == fast.ids.tolist()
        assert plain.scores == pytest.approx(fast.scores)


@pytest.mark.parametrize(
    "method", list(ablation_steps().values())[1:], ids=list(ablation_steps())[1:]
)
def test_votes_add_up_to_the_score(vectors, method):
    result = vectors.search(0, method, top=None, wrong=[24], right=[300])
    last = result.rounds[-1]
    by_item = [last.votes_for(item).sum() for item in result.ids]
    by_voter = np.zeros(len(vectors))
    for node in range(last.graph.size):
        np.add.at(by_voter, *last.votes_from(node))
    assert by_item == pytest.approx(result.scores, rel=1e-12, abs=0)
    assert by_voter[result.ids] == pytest.approx(result.scores, rel=1e-12, abs=0)


def test_the_ablation_passes_through_both_methods():
    steps = list(ablation_steps().values())
    assert POSTER in steps
    assert steps[-1] == MutualRank()


@pytest.mark.parametrize("method", [MutualRank(), POSTER])
@pytest.mark.parametrize("affinity", ["mutual-rank", "gaussian"])
def test_probabilities_sum_to_one_when_every_similarity_is_negative(random, method, affinity):
    collection = Collection.from_vectors(random.random((30, 4)) + 0.1)
    result = collection.search(-np.ones(4), replace(method, affinity=affinity))
    assert collection.search(-np.ones(4), "baseline").scores.max() < 0
    for done in result.rounds:
        assert done.probabilities.min() >= 0
        assert done.probabilities.sum() == pytest.approx(1)


def test_expansion_beats_the_baseline(vectors):
    assert evaluate(vectors, ["mutual-rank"]).rows["mutual-rank"].interval[0] > 3


def test_a_wrong_pivot_neither_votes_nor_is_voted_for(vectors):
    favourite = vectors.search(0).ids[0]
    result = vectors.search(0, top=None, wrong=[favourite])
    assert all(favourite not in done.pivots for done in result.rounds)
    assert result.scores[result.ids == favourite] == 0


def test_a_right_pivot_brings_its_class_up(vectors):
    def classmates(result):
        return np.flatnonzero(result.ids % 12 == 1).mean()

    result = vectors.search(0, top=None, right=["13"])
    assert all(done.pivots[0] == 13 for done in result.rounds)
    assert classmates(result) < classmates(vectors.search(0, top=None)) - 20


def test_with_every_item_marked_wrong_the_baseline_remains():
    collection = Collection.from_vectors([[1, 0], [1, 1], [0, 1]])
    for affinity in ("mutual-rank", "gaussian"):
        assert collection.search(0, wrong=[1, 2], affinity=affinity).ids.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"right": [1], "wrong": [1]}, "both right and wrong"),
        ({"wrong": [9999]}, "no item 9999"),
        ({"method": "aqe", "wrong": [1]}, "take feedback"),
        ({"alpha": 1}, "alpha must be a number from 0.0 to 0.99"),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"m": 0}, "m must be a whole number from 1"),
        ({"m": 10**6}, "to 3000"),
        ({"sigma": 1}, "no setting 'sigma'"),
        ({"method": "best"}, "no method 'best'"),
        ({"top": 0}, "top must be"),
    ],
)
def test_bad_settings_are_named(vectors, options, message):
    with pytest.raises(UserError, match=message):
        vectors.search(0, **options)
