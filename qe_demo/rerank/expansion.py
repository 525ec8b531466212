"""The rounds of our method, as one compiled loop. docs/method.md has the definition.

No Python runs between its steps, so the queries of a batch can take every core.
"""

from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.compiled import compiled
from qe_demo.rerank.affinity import gaussian_affinity, median_distance
from qe_demo.rerank.diffusion import Diffusion, solve, with_loops
from qe_demo.rerank.lead import give_lead
from qe_demo.rerank.pivot_graph import PivotGraph, QueryList, pivot_graph, squared_distances
from qe_demo.rerank.query_places import places_in_rows
from qe_demo.rerank.rounds import Ballots, Round, Tally
from qe_demo.rerank.voting import ballot_length, pivot_votes, query_votes
from qe_demo.search.ranking import Ranking
from qe_demo.search.selection import highest, in_order
from qe_demo.search.sums import as_shares
from qe_demo.search.table import Rows, lists_of

SEEN, NOTHING = 1e-300, 1e-200  # every vote leaves a trace, which is too faint to count


class Recipe(NamedTuple):
    """The settings of a MutualRank and its Design."""

    m: int
    k: int
    rounds: int
    alpha: float
    sharpness: float
    self_loop: float
    anchor: float
    head_start: float
    divide_by_degree: bool
    voting: int
    affinities: Array  # (k + 1, k + 1) by an edge's two ranks; or empty, for Gaussian ones
    priors: Array  # (m + 1,) by a pivot's rank; or empty, for its similarity to the query


class Search(NamedTuple):
    """What is known of one query. Ids are int64, and scores float64."""

    shortlist: Ranking  # in the table's space and on its scale
    plain: Ranking  # in the index's own order, which ties and the lead follow
    leaders: int  # how many of those stay first
    own: int  # its id or NO_ITEM
    right: Array  # items that are pivots in any case
    barred: Array  # items that get no votes


@compiled
def expand(
    table: Rows, search: Search, recipe: Recipe, zeros: Array, kept: int
) -> tuple[Ranking, list[Round]]:
    """The best m items, and the last `kept` rounds. `zeros` has one for each item, and stays so."""
    ids, scores = search.shortlist
    columns, ranks_back = places_in_rows(table, ids, scores, search.own)
    query, length = QueryList(ids, scores, columns), ballot_length(recipe.voting, table)
    of_query = query_votes(recipe.voting, scores, ranks_back)
    of_query = _reordered(of_query, ids, search.plain.ids, zeros)
    rounds = []
    for remaining in range(recipe.rounds - 1, -1, -1):
        pivots = _pivots(ids, search.right, recipe.m)
        graph = pivot_graph(lists_of(table.ids, pivots, length), query, recipe.k, zeros)

        affinities = _affinities(graph, table, recipe)
        weighed = with_loops(len(pivots) + 1, graph.sources, affinities, recipe.self_loop)
        diffusion = Diffusion(graph.sources, graph.targets, *weighed)
        prior = _prior(graph.query_scores, recipe.priors, len(search.right))
        probabilities = solve(diffusion, prior, recipe.alpha)
        weights = _weights(probabilities, diffusion.degrees, recipe.divide_by_degree)
        weights[0] += recipe.anchor

        votes, rows = pivot_votes(recipe.voting, table, pivots)
        ballots = Ballots(search.plain.ids, of_query, graph.lists, votes, rows, search.barred)
        items, totals = _count(weights, ballots, zeros.view(np.float64))
        leaders, head_start = search.leaders, 0.0 if remaining else recipe.head_start
        head_starts = give_lead(totals, search.plain.scores, leaders, head_start)
        ids, scores = _best(items, totals, recipe.m)
        if remaining < kept:
            tally = Tally(items, totals, head_starts)
            rounds.append(Round(graph, diffusion, prior, probabilities, weights, ballots, tally))
    return Ranking(ids, scores), rounds


@compiled
def _reordered(votes: Array, shortlist: Array, order: Array, places: Array) -> Array:
    """The votes for the shortlist's items in another order; 0 for an item that it lacks."""
    for position in range(len(shortlist)):
        places[shortlist[position]] = position + 1
    reordered = np.empty(len(order), np.float32)
    for position in range(len(order)):
        place = places[order[position]]
        reordered[position] = votes[place - 1] if place else 0
    for item in shortlist:
        places[item] = 0
    return reordered


@compiled
def _pivots(ranked: Array, right: Array, m: int) -> Array:
    """The items marked right, and then the best m others, as far as m leaves room for them."""
    pivots, count = np.empty(len(right) + m, np.int64), len(right)
    for position in range(len(right)):
        pivots[position] = right[position]
    for item in ranked[:m]:
        is_new = count < m
        for marked in right:
            is_new &= item != marked
        pivots[count] = item
        count += is_new
    return pivots[:count]


@compiled
def _affinities(graph: PivotGraph, table: Rows, recipe: Recipe) -> Array:
    affinities = np.empty(len(graph.sources))
    if len(recipe.affinities):
        for edge in range(len(affinities)):
            rank, rank_back = np.uint32(graph.ranks[edge]), np.uint32(graph.ranks_back[edge])
            affinities[edge] = recipe.affinities[rank, rank_back]
    elif len(affinities):
        squared = squared_distances(graph, table)
        sigma = median_distance(squared)
        for edge in range(len(affinities)):
            affinities[edge] = gaussian_affinity(squared[edge], sigma) ** recipe.sharpness
    return affinities


@compiled
def _prior(query_scores: Array, by_rank: Array, confirmed: int) -> Array:
    """The query, and the confirmed pivots that follow it, count as much as the best pivot."""
    prior, most = np.empty(len(query_scores)), 0.0
    for node in range(len(prior)):
        rank = max(node - confirmed, 0)
        prior[node] = by_rank[rank] if len(by_rank) else max(query_scores[node], 0.0)
        most = max(most, prior[node])
    for node in range(confirmed + 1 if most else len(prior)):
        prior[node] = most or 1.0
    return as_shares(prior)


@compiled
def _weights(probabilities: Array, degrees: Array, divide_by_degree: bool) -> Array:
    weights = np.empty(len(probabilities))
    for node in range(len(weights)):
        weights[node] = probabilities[node] / (degrees[node] if divide_by_degree else 1.0)
    return as_shares(weights)


@compiled
def _count(weights: Array, ballots: Ballots, sums: Array) -> tuple[Array, Array]:
    """Add up the weighted votes, without touching the items that get none.

    Args:
        weights: (1 + m,) what the query's votes count for, then each pivot's.
        sums: (n,) zeros, which are zeros again afterwards.

    Returns:
        Each item once, the shortlist first and the others as first voted for; and their totals.
    """
    shortlist, of_query, lists, votes, rows, barred = ballots
    items = np.empty(1 + min(len(sums), len(shortlist) + lists.size), np.int64)
    count = np.uint64(len(shortlist))
    for position in range(len(shortlist)):
        items[position] = shortlist[position]
        sums[shortlist[position]] = weights[0] * of_query[position] + SEEN
    for voter in range(len(lists)):
        weight, listed, of_pivot = weights[voter + 1], lists[voter], votes[rows[voter]]
        for column in range(len(listed)):
            # Without a branch, which could not be predicted: a new item keeps the next place.
            item = np.uint32(listed[column])
            items[count], so_far = item, sums[item]
            count += np.uint64(so_far == 0)
            sums[item] = so_far + (weight * of_pivot[column] + SEEN)
    for item in barred:
        sums[item] = 0
    totals = np.empty(np.int64(count))
    for position in range(len(totals)):
        item = np.uint32(items[position])
        totals[position], sums[item] = sums[item] if sums[item] > NOTHING else 0.0, 0
    return items[: len(totals)], totals


@compiled
def _best(items: Array, totals: Array, count: int) -> tuple[Array, Array]:
    """The `count` items with the highest totals and those totals, in order, as far as above 0."""
    chosen = highest(totals, count)
    unordered = np.empty(len(chosen))
    for place in range(len(chosen)):
        unordered[place] = totals[chosen[place]]
    ids, scores, found = np.empty(len(chosen), np.int64), np.empty(len(chosen)), 0
    for place, position in enumerate(in_order(unordered)):
        ids[place], scores[place] = items[chosen[position]], unordered[position]
        found += scores[place] > 0
    return ids[:found], scores[:found]
