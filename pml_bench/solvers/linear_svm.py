"""Linear SVM and SVR with an unpenalised bias, as LIBSVM defines them, without a Gram matrix."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pml_bench.core.arrays import Array, Matrix
from pml_bench.solvers.convergence import warn_at_cap
from pml_bench.solvers.dual_descent import descend, row_scores, survey_margins, sweep_margins
from pml_bench.solvers.whitening import whiten


@dataclass(frozen=True)
class MarginFit:
    """One solved problem: weights on the whitened rows, and a dual variable for every row."""

    weights: Array
    duals: Array
    objective: float


class LinearSvms:
    """Many problems on the same rows, or on subsets of them, which share one whitening."""

    def __init__(
        self, X: Matrix, C: float, tol: float, max_iter: int, *, rotate: bool = True
    ) -> None:
        self.whitened = whiten(X, C, rotate=rotate)
        self.C, self.tol, self.max_iter = C, tol, max_iter

    def classify(
        self, positive: Array, used: Array | None = None, start: MarginFit | None = None
    ) -> MarginFit:
        """Minimise |w|^2 / 2 + C sum(hinge) over the rows whose indices are in `used`."""
        used = np.arange(len(positive)) if used is None else used
        targets = np.where(positive[used], 1.0, -1.0)
        bounds = self.C * np.column_stack([np.minimum(targets, 0), np.maximum(targets, 0)])
        return self._solve(used, targets, bounds, 0.0, start)

    def classify_columns(self, positive: Array, negative: Array) -> tuple[Array, Array]:
        """Fit a classifier per column, on the rows that are positive or negative in it.

        Returns coefficients and intercepts. A column with one class scores a constant +1 or -1.
        """
        trained = np.flatnonzero(positive.any(axis=0) & negative.any(axis=0))
        coef = np.zeros((positive.shape[1], len(self.whitened.mean)))
        intercept = np.where(positive.any(axis=0), 1.0, -1.0)
        used = positive | negative
        weights = [self.classify(positive[:, j], used[:, j].nonzero()[0]).weights for j in trained]
        coef[trained], intercept[trained] = self.coefficients(weights)
        return coef, intercept

    def regress(self, targets: Array, epsilon: float) -> MarginFit:
        """Minimise |w|^2 / 2 + C sum(max(0, |error| - epsilon))."""
        bounds = np.tile([-float(self.C), float(self.C)], (len(targets), 1))
        return self._solve(np.arange(len(targets)), targets.copy(), bounds, float(epsilon), None)

    def scores(self, weights: Array, used: Array) -> Array:
        """Return the decision values of the rows whose indices are in `used`."""
        return row_scores(self.whitened.rows, used, weights)

    def coefficients(self, weights: list[Array]) -> tuple[Array, Array]:
        """Turn fits' weights into coefficients on the original features, and intercepts."""
        return self.whitened.original(np.reshape(weights, (-1, len(self.whitened.keep))))

    def _solve(
        self, used: Array, targets: Array, bounds: Array, epsilon: float, start: MarginFit | None
    ) -> MarginFit:
        white = self.whitened
        all_duals = np.zeros(len(white.squared_norms))
        centre, weights = np.zeros((2, len(white.keep)))
        if start is not None:
            all_duals[used], centre = start.duals[used], start.weights.copy()
            weights = white.keep * centre + white.Z.T @ all_duals.astype(white.Z.dtype)
        duals = all_duals[used]
        problem = (white.rows, used, weights, duals, targets, bounds, epsilon)
        order_state = np.zeros(1, np.int64)
        objective, converged = descend(
            partial(survey_margins, *problem),
            partial(sweep_margins, *problem, white.squared_norms, centre, white.keep, order_state),
            weights,
            centre,
            white.keep,
            self.tol,
            self.max_iter,
        )
        if not converged:
            warn_at_cap("The linear SVM solver", self.max_iter)
        all_duals[used] = duals
        return MarginFit(weights, all_duals, objective)
