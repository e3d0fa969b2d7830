"""RankSVM, with every candidate taken as true."""

from typing import ClassVar

import numpy as np

from pml_bench.core.arrays import Array, Matrix
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.cuts import above_threshold, fit_threshold
from pml_bench.methods.parameters import POSITIVE, Allowed, one_of, whole
from pml_bench.solvers import literal
from pml_bench.solvers.rank_svm import RankSvms
from pml_bench.solvers.rows import by_density


class RankSVM(PMLClassifier):
    """Minimise |W|^2 / 2 + C sum_i mean(hinge of each candidate over each non-candidate of row i).

    The scorer is linear. Its cut is a linear function of the scores, fitted to the candidates.

    Parameters
    ----------
    C : the weight of the loss.
    solver : "fast", or "cvxopt" for the literal quadratic program.
    tol, max_iter : the fast solver's relative duality gap, and its cap.
    random_state : unused; the fit is deterministic.
    """

    citation = "Elisseeff & Weston. A kernel method for multi-labelled classification. NIPS 2001."
    allowed: ClassVar[dict[str, Allowed]] = {
        "C": POSITIVE,
        "solver": one_of("fast", "cvxopt"),
        "tol": POSITIVE,
        "max_iter": whole(1),
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        solver: str = "fast",
        tol: float = 1e-5,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        X = by_density(X)
        pairs = candidates.sum(axis=1) * (~candidates).sum(axis=1)
        costs = candidates * (self.C / np.maximum(pairs, 1))[:, None]
        if self.solver == "cvxopt":
            fit = literal.rank_svm(X, costs)
        else:
            fit = RankSvms(X, costs, self.tol, self.max_iter).solve(costs)
        self.coef_, self.intercept_, self.objective_ = fit.coef, fit.intercept, fit.objective
        ranked = pairs > 0 if pairs.any() else slice(None)
        scores = self._scores(X)
        self.threshold_ = fit_threshold(scores[ranked], candidates[ranked], self.seen_labels_)

    def _scores(self, X: Matrix) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _decide(self, scores: Array) -> Array:
        return above_threshold(scores, self.threshold_)
