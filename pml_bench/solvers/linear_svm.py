"""Linear SVM and SVR with an unpenalised bias, as LIBSVM defines them, without a Gram matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pml_bench.core.arrays import Array, Matrix
from pml_bench.solvers.convergence import warn_at_cap
from pml_bench.solvers.dual_descent import descend
from pml_bench.solvers.dual_passes import row_scores, survey_margins, sweep_margins
from pml_bench.solvers.whitening import Whitened


@dataclass(frozen=True)
class MarginFit:
    """One solved problem: weights on the whitened rows, and the objective there."""

    weights: Array
    objective: float


class LinearSvms:
    """Many problems on the same rows, or on subsets of them, which share one whitening."""

    def __init__(
        self, X: Matrix, C: float, tol: float, max_iter: int, *, rotate: bool = True
    ) -> None:
        self.whitened = Whitened(X, C, rotate=rotate)
        self.C, self.tol, self.max_iter = C, tol, max_iter

    def classify(self, positive: Array, used: Array | None = None) -> MarginFit:
        """Minimise |w|^2 / 2 + C sum(hinge) over the rows whose indices are in `used`."""
        used = np.arange(len(positive)) if used is None else used
        targets = np.where(positive[used], 1.0, -1.0)
        bounds = self.C * np.column_stack([np.minimum(targets, 0), np.maximum(targets, 0)])
        # Where the features cannot help, the optimum is a constant. Taking it exactly keeps the
        # solver's rounding noise from ranking the labels.
        constant = self.C * (len(used) - abs(targets.sum()))
        fit = self._solve(used, targets, bounds, 0.0, constant)
        if fit.objective < constant:
            return fit
        weights = np.zeros_like(fit.weights)
        weights[0, -1] = np.sign(targets.sum()) / self.whitened.scales[-1]
        return MarginFit(weights, constant)

    def classify_columns(self, positive: Array) -> tuple[Array, Array]:
        """Return coefficients and intercepts per column. A constant one scores +1 or -1."""
        varying = np.flatnonzero((positive != positive[0]).any(axis=0))
        coef = np.zeros((positive.shape[1], len(self.whitened.mean)))
        intercept = np.where(positive[0], 1.0, -1.0)
        weights = [self.classify(positive[:, label]).weights for label in varying]
        coef[varying], intercept[varying] = self.coefficients(weights)
        return coef, intercept

    def regress(self, targets: Array, epsilon: float) -> MarginFit:
        """Minimise |w|^2 / 2 + C sum(max(0, |error| - epsilon))."""
        bounds = np.tile([-float(self.C), float(self.C)], (len(targets), 1))
        return self._solve(np.arange(len(targets)), targets.copy(), bounds, float(epsilon))

    def scores(self, weights: Array, used: Array) -> Array:
        """Return the decision values of the rows whose indices are in `used`."""
        return row_scores(self.whitened.rows, used, weights)

    def coefficients(self, weights: list[Array]) -> tuple[Array, Array]:
        """Turn fits' weights into coefficients on the original features, and intercepts."""
        return self.whitened.original(np.reshape(weights, (-1, len(self.whitened.keep))))

    def _solve(
        self, used: Array, targets: Array, bounds: Array, epsilon: float, known: float = np.inf
    ) -> MarginFit:
        problem, order = (np.zeros(len(used)), targets, bounds, epsilon), np.zeros(1, np.int64)

        def survey(white: Whitened, weights: Array) -> tuple[float, float, Array]:
            return survey_margins(white.rows, used, weights, *problem)

        def sweep(white: Whitened, weights: Array, centre: Array, *plan: Any) -> None:
            metric = (white.squared_norms, centre, white.keep)
            sweep_margins(white.rows, used, weights, *problem, *metric, order, *plan)

        weights, centre = np.zeros((2, 1, len(self.whitened.keep)))
        weights, objective, converged = descend(
            self.whitened, survey, sweep, weights, centre, self.tol, self.max_iter, known
        )
        if not converged:
            warn_at_cap("The linear SVM solver", self.max_iter)
        return MarginFit(weights, objective)
