import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from pml_bench import make_method
from tests.synthetic import planted

X, TRUTH, Y = planted(50, labels=4)
SETTINGS = [("pml-fp", {}), ("pml-fp", {"C3": 0.1}), ("pml-lc", {}), ("pml-lc", {"C2": 0.01})]


def papers_objective(model):
    """Eq. 5 and Eq. 7, a row at a time."""
    total = (model.coef_**2).sum()
    prototypes = np.array([X[on].mean(axis=0) for on in Y.T])
    rates = np.array([Y[on].mean(axis=0) for on in Y.T])
    for x, on, p, f in zip(X, Y, model.confidences_, model.decision_function(X), strict=True):
        gamma = on.sum() * (~on).sum() + on.sum() ** 2 / 2
        total += (np.maximum(p[:, None] - p, 0) * np.maximum(1 - f[:, None] + f, 0)).sum() / gamma
        if hasattr(model, "C3"):
            total += model.C3 * p @ np.linalg.norm(x - prototypes, axis=1)
        else:
            total -= model.C2 * p @ rates @ p
    return total


@pytest.mark.parametrize(("name", "params"), SETTINGS)
def test_the_alternation_descends_the_papers_objective(name, params):
    model = make_method(name, tol=1e-8, **params).fit(X, Y)
    assert model.objective_ == pytest.approx(papers_objective(model))
    assert np.diff(model.objective_history_).max(initial=0) <= 1e-6
    assert model.confidences_.sum(axis=1).min() >= 1 - 1e-12


@pytest.mark.parametrize(("name", "params"), SETTINGS)
def test_both_solvers_reach_the_same_objective(name, params):
    fast, literal = (make_method(name, solver=s, **params).fit(X, Y) for s in ("fast", "cvxopt"))
    assert fast.objective_ == pytest.approx(literal.objective_, rel=1e-5)


def test_a_large_c3_keeps_the_candidate_with_the_nearest_prototype():
    distances = np.column_stack([np.linalg.norm(X - X[on].mean(axis=0), axis=1) for on in Y.T])
    nearest = np.where(Y, distances, np.inf).argmin(axis=1)
    assert np.array_equal(make_method("pml-fp", C3=1e4).fit(X, Y).confidences_, np.eye(4)[nearest])


def test_the_default_cut_is_the_mean_best_score_of_a_non_candidate():
    model = make_method("pml-lc").fit(X, Y)
    scores = model.decision_function(X)
    threshold = np.mean([row[~on].max() for row, on in zip(scores, Y, strict=True) if not on.all()])
    assert np.array_equal(model.predict(X), scores > threshold)


def test_top_m_takes_the_best_labels():
    model = make_method("pml-lc", cut="top-m", top_m=2).fit(X, Y)
    ranks = (-model.decision_function(X)).argsort(axis=1).argsort(axis=1)
    assert np.array_equal(model.predict(X), ranks < 2)


def test_it_says_when_it_runs_out_of_rounds():
    with pytest.warns(ConvergenceWarning, match="max_rounds=1"):
        make_method("pml-fp", max_rounds=1).fit(X, Y)
