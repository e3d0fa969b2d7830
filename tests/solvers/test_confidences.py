"""The two programs for confidences against cvxopt."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from pml_bench.methods.neighbours import neighbour_graph
from pml_bench.solvers import literal
from pml_bench.solvers.confidence_step import row_objectives, solve_confidences
from pml_bench.solvers.label_manifold import solve_label_manifold
from tests.synthetic import planted


@pytest.mark.parametrize("sum_all", [False, True])
@pytest.mark.parametrize("on_simplex", [False, True])
def test_label_manifold_is_feasible_and_as_low_as_cvxopt(sum_all, on_simplex):
    X, _, candidates = planted(60)
    candidates[0], candidates[1] = False, True
    H = neighbour_graph(X, 6, False, on_simplex=on_simplex)
    U = solve_label_manifold(H, candidates, 0.01, 0.5, sum_all, 1e-6, 20_000)
    expected = literal.label_manifold(H, candidates, 0.01, 0.5, sum_all)
    assert np.square(U - H @ U).sum() == pytest.approx(
        np.square(expected - H @ expected).sum(), rel=1e-5
    )
    assert U[candidates].min() >= -0.01
    assert U[~candidates].max() <= -0.5
    assert (U * (candidates | sum_all)).sum(axis=1)[1:].min() >= 1 - 1e-9


def test_label_manifold_says_when_it_stops_at_the_cap():
    X, _, candidates = planted(60)
    with pytest.warns(ConvergenceWarning, match="cap of 3 iterations"):
        solve_label_manifold(neighbour_graph(X, 6, False), candidates, 0.01, 0.5, False, 1e-6, 3)


@pytest.mark.parametrize("linear_range", [(0, 0.05), (0, 2), (-0.3, 0.3), (-3, 0)])
def test_p_step_is_feasible_and_as_low_as_the_linear_program(linear_range):
    random = np.random.default_rng(0)
    scores, row_costs = random.normal(size=(40, 7)), random.uniform(0.05, 0.3, 40)
    linear, candidates = random.uniform(*linear_range, (40, 7)), random.random((40, 7)) < 0.6
    candidates[0], candidates[1] = False, True

    def objectives(P):
        hinges = np.maximum(1 - scores[:, :, None] + scores[:, None, :], 0)
        losses = row_costs * (np.maximum(P[:, :, None] - P[:, None, :], 0) * hinges).sum((1, 2))
        assert row_objectives(scores, row_costs, P) == pytest.approx(losses)
        return losses + (linear * P).sum(axis=1)

    P = solve_confidences(scores, row_costs, linear, candidates)
    expected = literal.confidences(scores, row_costs, linear, candidates)
    assert objectives(P) == pytest.approx(objectives(expected), rel=1e-5, abs=1e-5)
    assert not P[~candidates].any()
    assert 0 <= P.min() <= P.max() <= 1
    assert P.sum(axis=1)[candidates.any(axis=1)].min() >= 1 - 1e-12
