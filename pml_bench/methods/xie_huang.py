"""PML-lc and PML-fp: a confidence-weighted rank loss, alternating with the confidences."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from pml_bench.core.arrays import Array, Matrix, dense
from pml_bench.core.errors import ConfigError
from pml_bench.core.sharing import shared
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.cuts import top_labels
from pml_bench.methods.parameters import NON_NEGATIVE, POSITIVE, Allowed, one_of, whole
from pml_bench.solvers import literal
from pml_bench.solvers.confidence_step import row_objectives, solve_confidences
from pml_bench.solvers.products import squared_distances
from pml_bench.solvers.rank_svm import RankFit, RankSvms
from pml_bench.solvers.rows import by_density

#: For confidences P, each row's value of the term that guides them, and its gradient.
Guide = Callable[[Array], tuple[Array, Array]]

_SETTLED = 1e-4  # the paper stops when the objective converges: a relative fall below this


class _ConfidenceRanker(PMLClassifier):
    """The alternation of Algorithm 1. A subclass supplies the term that guides the confidences."""

    citation = "Xie & Huang. Partial Multi-Label Learning. AAAI 2018."
    allowed: ClassVar[dict[str, Allowed]] = {
        "C1": POSITIVE,
        "C2": NON_NEGATIVE,
        "C3": NON_NEGATIVE,
        "cut": one_of("threshold", "top-m"),
        "top_m": whole(1) | one_of(None),
        "max_rounds": whole(1),
        "solver": one_of("fast", "cvxopt"),
        "tol": POSITIVE,
        "max_iter": whole(1),
    }
    C1: float
    cut: str
    top_m: int | None
    max_rounds: int
    solver: str
    tol: float
    max_iter: int

    @abstractmethod
    def _guide(self, X: Matrix, candidates: Array) -> Guide:
        """Return the last term of Eq. 5 or Eq. 7."""

    def check_params(self) -> None:
        super().check_params()
        if (self.cut == "top-m") != (self.top_m is not None):
            raise ConfigError(
                "cut='top-m' and top_m, the number of labels to predict, go together. To take "
                "that number from the true labels, give the method entry `cut: oracle-top-m`."
            )

    def _fit(self, X: Matrix, candidates: Array) -> None:
        X = by_density(X)
        sizes = candidates.sum(axis=1)
        row_costs = self.C1 / np.maximum(sizes * (candidates.shape[1] - sizes) + sizes**2 / 2, 0.5)
        guide, w_step = self._guide(X, candidates), self._w_step(X, candidates, row_costs)
        P, fit = candidates.astype(float), None
        self.objective_history_: list[float] = []
        for _ in range(self.max_rounds):
            fit = w_step(P, fit)
            scores = np.ascontiguousarray(X @ fit.coef.T + fit.intercept)
            previous = P
            P, losses = self._p_step(scores, row_costs, candidates, guide, previous)
            history = self.objective_history_
            history.append(float(np.square(fit.coef).sum() + losses.sum()))
            # The guiding term can be far larger than the part that the scorer can change.
            stalled = len(history) > 1 and history[-2] - history[-1] < _SETTLED * 2 * fit.objective
            if stalled or np.array_equal(P, previous):
                break
        else:
            message = f"The alternation stopped at its cap of max_rounds={self.max_rounds}."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        assert fit is not None
        self.coef_, self.intercept_, self.confidences_ = fit.coef, fit.intercept, P
        self.objective_ = self.objective_history_[-1]
        self.threshold_ = _mean_best_outsider(scores, candidates)

    def _w_step(
        self, X: Matrix, candidates: Array, row_costs: Array
    ) -> Callable[[Array, RankFit | None], RankFit]:
        halved = row_costs[:, None] / 2  # the paper's penalty is |W|^2, the solvers' half of it
        if self.solver == "cvxopt":
            return lambda P, _: literal.rank_svm(X, halved * P)
        first = (X, halved * candidates, self.tol, self.max_iter)
        svms = RankSvms(*first)

        def solve(P: Array, start: RankFit | None) -> RankFit:
            if start is None:  # the same for both methods and every C2 and C3
                return shared("first W-step", first, lambda: svms.solve(halved * P))
            return svms.solve(halved * P, start)

        return solve

    def _p_step(
        self, scores: Array, row_costs: Array, candidates: Array, guide: Guide, P: Array
    ) -> tuple[Array, Array]:
        """Minimise with the guiding term replaced by its tangent; keep only what truly descends.

        That is exact when the term is linear. Returns the confidences and each row's objective.
        """
        solve = literal.confidences if self.solver == "cvxopt" else solve_confidences
        guiding, tangent = guide(P)
        losses = row_objectives(scores, row_costs, P) + guiding
        proposal = solve(scores, row_costs, tangent, candidates)
        P, pending = P.copy(), (proposal != P).any(axis=1)
        for _ in range(6):
            if not pending.any():
                break
            trial = row_objectives(scores, row_costs, proposal) + guide(proposal)[0]
            better = pending & (trial < losses - 1e-12)
            P[better], losses[better] = proposal[better], trial[better]
            pending &= ~better
            proposal = (P + proposal) / 2
        return P, losses

    def _scores(self, X: Matrix) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _decide(self, scores: Array) -> Array:
        return scores > self.threshold_ if self.top_m is None else top_labels(scores, self.top_m)


def _mean_best_outsider(scores: Array, candidates: Array) -> float:
    """Return the paper's threshold: the mean over rows of the best non-candidate's score."""
    best = scores.max(axis=1, where=~candidates, initial=-np.inf)
    best = best[np.isfinite(best)]
    return float(best.mean() if len(best) else scores.min() - 1)


class PMLlc(_ConfidenceRanker):
    """Minimise |W|^2 + C1 (rank loss weighted by confidences P) - C2 sum_i p_i' S p_i (Eq. 5).

    S holds the co-occurrence rates of the labels among the candidates. The last term is not
    convex, so a P-step follows its tangent and is accepted only as far as it lowers the objective.

    Parameters
    ----------
    C1, C2 : the weights of the loss and of the correlations.
    cut : "threshold" (the mean best score of a non-candidate) or "top-m" (the `top_m` best).
    max_rounds : the cap on alternations.
    solver : "fast", or "cvxopt" for the literal quadratic and linear programs.
    tol, max_iter : the fast W-step's relative duality gap, and its cap.
    random_state : unused; the fit is deterministic.

    Attributes
    ----------
    confidences_ : P. objective_history_ : the objective after each round.
    """

    def __init__(
        self,
        *,
        C1: float = 1.0,
        C2: float = 1.0,
        cut: str = "threshold",
        top_m: int | None = None,
        max_rounds: int = 20,
        solver: str = "fast",
        tol: float = 1e-5,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.C1 = C1
        self.C2 = C2
        self.cut = cut
        self.top_m = top_m
        self.max_rounds = max_rounds
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _guide(self, X: Matrix, candidates: Array) -> Guide:
        together = candidates.T.astype(float) @ candidates
        rates = together / np.maximum(together.diagonal(), 1)[:, None]
        curvature = -self.C2 * (rates + rates.T)

        def guide(P: Array) -> tuple[Array, Array]:
            gradient = P @ curvature
            return np.einsum("ij,ij->i", gradient, P) / 2, gradient

        return guide


class PMLfp(_ConfidenceRanker):
    """Minimise |W|^2 + C1 (rank loss weighted by confidences P) + C3 sum P_ik |x_i - Q_k| (Eq. 7).

    Q_k is the mean of the rows that have label k as a candidate. The P-step is exact. C3 weighs a
    distance, so its effect depends on the scale of the features.

    The other parameters and the attributes are those of PMLlc.
    """

    def __init__(
        self,
        *,
        C1: float = 1.0,
        C3: float = 1.0,
        cut: str = "threshold",
        top_m: int | None = None,
        max_rounds: int = 20,
        solver: str = "fast",
        tol: float = 1e-5,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.C1 = C1
        self.C3 = C3
        self.cut = cut
        self.top_m = top_m
        self.max_rounds = max_rounds
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _guide(self, X: Matrix, candidates: Array) -> Guide:
        shares = candidates / np.maximum(candidates.sum(axis=0), 1)
        costs = self.C3 * np.sqrt(squared_distances(X, dense(X.T @ shares).T))
        return lambda P: (np.einsum("ij,ij->i", costs, P), costs)
