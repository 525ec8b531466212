from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize

from qe_demo.rerank.affinity import gaussian_affinity, median_distance, mutual_rank_affinity
from qe_demo.rerank.diffusion import Diffusion


def diffusion_of(matrix, loop):
    sources, targets = np.array(matrix.nonzero())
    return Diffusion.over(len(matrix), sources, targets, matrix[sources, targets], loop)


def random_case(seed, size=9):
    random = np.random.default_rng(seed)
    upper = np.triu(random.random((size, size)) * (random.random((size, size)) < 0.3), 1)
    return upper + upper.T, random.dirichlet(np.ones(size))


def test_two_nodes_by_hand():
    # w0 = w1 / 2 + 1 / 2 and w1 = w0 / 2
    limit = diffusion_of(np.array([[0.0, 1], [1, 0]]), 0).limit(np.array([1.0, 0]), 0.5)
    assert limit == pytest.approx([2 / 3, 1 / 3], abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loop", [0, 0.25])
def test_it_minimises_the_posters_objective(seed, loop):
    (affinities, prior), mu = random_case(seed), 0.2
    diffusion = diffusion_of(affinities, loop)
    degrees = affinities.sum(axis=0) + diffusion.loops

    def objective(w):
        differences = (w / degrees)[:, None] - w / degrees
        return (affinities * differences**2).sum() / 2 + mu * ((w - prior) ** 2 / degrees).sum()

    minimum = minimize(objective, prior, jac="3-point", tol=1e-12).x
    assert diffusion.limit(prior, 1 / (1 + mu)) == pytest.approx(minimum, abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("alpha", [0, 0.5, 0.99])
def test_it_is_the_limit_of_the_iteration(seed, alpha):
    affinities, prior = random_case(seed)
    diffusion = diffusion_of(affinities, 0)
    late = next(islice(diffusion.steps(prior, alpha), 2500, None))
    assert diffusion.limit(prior, alpha) == pytest.approx(late, abs=2e-5)


def test_isolated_nodes_and_vanished_affinities_keep_their_probability():
    underflowed = np.full(2, gaussian_affinity(4.0, 1e-3))
    ends = np.array([[0, 1], [1, 0]])
    limit = Diffusion.over(3, *ends, underflowed, 0).limit(np.array([0.3, 0.3, 0.4]), 0.9)
    assert not underflowed.any()
    assert limit == pytest.approx([0.3, 0.3, 0.4], abs=2e-5)


@pytest.mark.parametrize(("b", "mean"), [(1, 5), (0, 3), (-1, 1.8), (2, 41**0.5)])
def test_mutual_rank_is_one_over_a_mean_of_the_ranks(b, mean):
    assert mutual_rank_affinity(np.array(1), np.array(9), b) == pytest.approx(1 / mean)


@pytest.mark.parametrize(("squared", "median"), [([6, 1, 2], 2), ([1, 6, 2, 4], 3), ([0, 0], 0)])
def test_the_gaussians_width_is_the_median_distance(squared, median):
    sigma = median_distance(np.array(squared, float))
    assert sigma == pytest.approx(median**0.5)
    assert gaussian_affinity(float(median), sigma) == pytest.approx(np.exp(-1) if median else 1)
