"""Two controls that take every candidate for true: ridge regression, linear and on anchors."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import linalg
from sklearn.utils import check_random_state

from pml_bench.core.arrays import Array, Matrix
from pml_bench.core.memory import require_memory
from pml_bench.core.sharing import shared
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.kernels import draw_landmarks, gaussian_times
from pml_bench.methods.least_squares import (
    PENALTY,
    LinearScorer,
    resolve_penalty,
    stretched,
    symmetric_range,
)
from pml_bench.methods.parameters import FLAG, NUMBER, Allowed, one_of, whole
from pml_bench.solvers.products import squared_distances
from pml_bench.solvers.spectral import Design, Spectrum

_CITATION = "Hoerl & Kennard. Ridge Regression. Technometrics 1970."


class Ridge(LinearScorer):
    """Minimise |X W - Y|^2 + penalty |W|^2, where Y marks the candidates and X ends in ones.

    Parameters
    ----------
    penalty : the ridge penalty; "auto" chooses it by cross-validation on the candidates.
    threshold : labels that score at least this are predicted.
    rescale : map each feature to [-1, 1] first.
    random_state : unused; the fit is deterministic.
    """

    citation = _CITATION
    allowed: ClassVar[dict[str, Allowed]] = {
        "penalty": PENALTY,
        "threshold": NUMBER,
        "rescale": FLAG,
    }

    def __init__(
        self,
        *,
        penalty: float | str = 10.0,
        threshold: float = 0.5,
        rescale: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.threshold = threshold
        self.rescale = rescale
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        spectrum = self._spectrum(X, intercept=True)
        Y = candidates.astype(np.float64)
        self.penalty_ = resolve_penalty(self.penalty, spectrum, candidates)
        self._keep(spectrum.weights(spectrum.correlate(Y) / (spectrum.values + self.penalty_)))

    def _decide(self, scores: Array) -> Array:
        return scores >= self.threshold


class AnchorScorer(PMLClassifier):
    """A method whose scores are linear in a row's Gaussian similarities to anchor rows."""

    allowed: ClassVar[dict[str, Allowed]] = {
        "penalty": PENALTY,
        "n_anchors": one_of("auto") | whole(1),
        "threshold": NUMBER,
        "rescale": FLAG,
    }
    penalty: float | str
    n_anchors: int | str
    threshold: float
    rescale: bool

    def _regression(
        self, X: Matrix, Y: Array, random: np.random.RandomState
    ) -> tuple[Array, Callable[[Array], Array]]:
        """Draw the anchors. Return the features, and the map from targets to ridge weights."""
        n, d = X.shape
        count = min(n, 5 * d if self.n_anchors == "auto" else int(self.n_anchors))
        what = f"{type(self).__name__} on {n:,} rows and {count:,} anchors"
        require_memory(16.0 * n * count + 32.0 * count**2, what, "Lower n_anchors.")
        self.factor_ = symmetric_range(X, self.rescale)[0]
        X = stretched(X, self.factor_)
        chosen = draw_landmarks(n, count, random)
        self.anchors_ = X[chosen]
        key = (X, chosen)
        features, self.gamma_, self.means_ = shared(
            "anchor features", key, lambda: _anchor_features(X, self.anchors_)
        )
        if self.penalty == "auto":
            design = Design(features, np.zeros(count + 1))
            spectrum = shared("anchor spectrum", key, lambda: Spectrum.of(design))
            self.penalty_ = resolve_penalty(self.penalty, spectrum, Y > 0)
            curvature = spectrum.values + self.penalty_
            return features, lambda T: spectrum.weights(spectrum.correlate(T) / curvature)
        self.penalty_ = penalty = float(self.penalty)
        gram = shared("anchor gram", key, lambda: features.T @ features)
        factor = shared("anchor factor", (*key, penalty), lambda: _factor(gram, penalty))
        return features, lambda T: linalg.cho_solve(factor, features.T @ T, check_finite=False)

    def _keep(self, weights: Array) -> None:
        self.dual_coef_ = np.ascontiguousarray(weights[:-1])
        self.intercept_ = weights[-1] - self.means_ @ weights[:-1]

    def _scores(self, X: Matrix) -> Array:
        X = stretched(X, self.factor_)
        return gaussian_times(X, self.anchors_, self.gamma_, self.dual_coef_) + self.intercept_

    def _decide(self, scores: Array) -> Array:
        return scores >= self.threshold


def _anchor_features(X: Matrix, anchors: Matrix) -> tuple[Array, float, Array]:
    kernel = squared_distances(X, anchors)
    spread = kernel.mean()
    gamma = float(1 / (2 * spread)) if spread > 1e-12 else 1.0
    kernel *= -gamma
    means = np.exp(kernel, out=kernel).mean(axis=0)
    features = np.ones((len(kernel), len(means) + 1))
    np.subtract(kernel, means, out=features[:, :-1])
    return features, gamma, means


def _factor(gram: Array, penalty: float) -> tuple[Array, bool]:
    matrix = gram.copy()
    # The second term keeps the matrix positive definite in rounding, whatever the penalty.
    matrix[np.diag_indices_from(matrix)] += penalty + 1e-15 * gram.trace()
    return linalg.cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)


class KernelRidge(AnchorScorer):
    """Minimise |Phi W - Y|^2 + penalty |W|^2, where Y marks the candidates.

    Phi is PML-PLR's feature map: centred Gaussian similarities to anchor rows, and a column of
    ones. This is PML-PLR without its disambiguation.

    Parameters
    ----------
    penalty : the ridge penalty; "auto" chooses it by cross-validation on the candidates.
    n_anchors : how many training rows serve as anchors; "auto" is five per feature.
    threshold : labels that score at least this are predicted.
    rescale : map each feature to [-1, 1] first.
    random_state : seeds the choice of anchors.
    """

    citation = _CITATION

    def __init__(
        self,
        *,
        penalty: float | str = 1.0,
        n_anchors: int | str = "auto",
        threshold: float = 0.5,
        rescale: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.n_anchors = n_anchors
        self.threshold = threshold
        self.rescale = rescale
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        Y = candidates.astype(np.float64)
        _, solve = self._regression(X, Y, check_random_state(self.random_state))
        self._keep(solve(Y))
