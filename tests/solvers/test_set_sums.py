from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from pml_bench.solvers.manhattan import manhattan_distances
from pml_bench.solvers.set_sums import sum_over_sets


@pytest.mark.parametrize("largest", [2, 6])
def test_sums_equal_those_of_enumeration(largest):
    random = np.random.default_rng(largest)
    logits, size_terms = (
        3 * random.normal(size=(6, 2, 37)),
        random.normal(size=(largest + 1, 2, 37)),
    )
    logits[0, :, :5] = -np.inf
    sets = np.array([y for y in product([False, True], repeat=6) if sum(y) <= largest])
    energies = np.array([logits[y].sum(axis=0) + size_terms[y.sum()] for y in sets])
    expected = logsumexp(energies, axis=(0, 1))
    chances = np.exp(energies - expected)

    log_sums, marginals, sizes = sum_over_sets(logits, size_terms)
    assert log_sums == pytest.approx(expected)
    assert marginals == pytest.approx(np.tensordot(sets.T, chances, 1))
    assert sizes == pytest.approx(np.tensordot(np.eye(largest + 1)[sets.sum(1)].T, chances, 1))


def test_a_sum_that_underflows_is_never_overstated():
    only_the_full_set = np.r_[np.full(40, -np.inf), 0][:, None, None]
    assert sum_over_sets(np.full((40, 1, 1), -25.0), only_the_full_set)[0] <= -25 * 40


@pytest.mark.parametrize("columns", [1, 4, 7])
def test_manhattan_distances_equal_scipys(columns):
    A, B = np.split(np.random.default_rng(0).normal(size=(310, columns)), [10])
    assert manhattan_distances(A, B) == pytest.approx(cdist(A, B, "cityblock"))
