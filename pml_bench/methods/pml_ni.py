"""PML-NI: a low-rank classifier beside a sparse model of the noise."""

from typing import ClassVar

import numpy as np
from scipy import linalg

from pml_bench.core.arrays import Array, Matrix
from pml_bench.methods.cuts import above_threshold, fit_threshold
from pml_bench.methods.least_squares import PENALTY, LinearScorer, resolve_penalty
from pml_bench.methods.parameters import FLAG, NON_NEGATIVE, POSITIVE, Allowed, whole
from pml_bench.solvers.convergence import warn_at_cap
from pml_bench.solvers.spectral import Spectrum, map_singular_values


class PMLNI(LinearScorer):
    """Minimise |Y - X W|^2 / 2 + penalty |W|^2 / 2 + beta |U|_* + gamma |V|_1 with W = U + V.

    U is the classifier, and V absorbs noise that depends on the features. The updates are the
    authors' ADMM, with a step size that reaches the minimum sooner. The learned threshold is
    fitted to the candidates, where the authors' code uses the true labels.

    Parameters
    ----------
    penalty : the paper's lambda; "auto" chooses it by cross-validation on the candidates.
    beta : the weight of the classifier's trace norm.
    gamma : the weight of the noise model's L1 norm. From beta up, V is zero.
    rescale : map each feature to [-1, 1] first.
    max_iter : the most ADMM rounds.
    tol : the relative residual at which to stop.
    random_state : unused; the fit is deterministic.
    """

    citation = (
        "Xie & Huang. Partial Multi-Label Learning with Noisy Label Identification. "
        "AAAI 2020; TPAMI 2021."
    )
    allowed: ClassVar[dict[str, Allowed]] = {
        "penalty": PENALTY,
        "beta": NON_NEGATIVE,
        "gamma": NON_NEGATIVE,
        "rescale": FLAG,
        "max_iter": whole(1),
        "tol": POSITIVE,
    }

    def __init__(
        self,
        *,
        penalty: float | str = 10.0,
        beta: float = 0.5,
        gamma: float = 0.5,
        rescale: bool = True,
        max_iter: int = 500,
        tol: float = 1e-4,
        random_state: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.beta = beta
        self.gamma = gamma
        self.rescale = rescale
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        cells = 8 * X.shape[1] * candidates.shape[1]
        spectrum = self._spectrum(X, intercept=True, work_arrays=cells)
        Y = candidates.astype(np.float64)
        self.penalty_ = resolve_penalty(self.penalty, spectrum, candidates)
        self._keep(self._classifier(spectrum, Y))
        self.threshold_ = fit_threshold(self._scores(X), candidates, self.seen_labels_)

    def _classifier(self, spectrum: Spectrum, Y: Array) -> Array:
        # No entry exceeds the spectral norm, so from gamma = beta up V never leaves zero. What
        # remains is the same in any basis, and in the eigenbasis the W step is a division.
        rotated = self.gamma >= self.beta
        correlation = spectrum.correlate(Y) if rotated else spectrum.design.transpose_times(Y)
        values = spectrum.values
        curvature = self.penalty_ + (np.median(values) if values.size else 0)
        mu = curvature if rotated else self.penalty_
        U, V, A = np.zeros((3, *correlation.shape))
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            right, ridge = correlation + mu * (U + V) + A, self.penalty_ + mu
            if rotated and self.n_iter_ == 1:  # start from the plain ridge solution
                W = right / (values + self.penalty_)
            elif rotated:
                W = right / (values + ridge)
            else:
                damped = spectrum.rotate(right) * (values / (values + ridge))
                W = (right - spectrum.weights(damped)) / ridge
            before = U + V
            U = map_singular_values(W - V - A / mu, lambda s: np.maximum(s - self.beta / mu, 0))
            if not rotated:
                rest = W - U - A / mu
                V = rest - np.clip(rest, -self.gamma / mu, self.gamma / mu)
            A += mu * (U + V - W)
            residual = max(linalg.norm(U + V - W), linalg.norm(U + V - before))
            if residual <= self.tol * max(linalg.norm(W), self.beta / mu):
                break
        else:
            warn_at_cap("PML-NI", self.max_iter)
        return spectrum.weights(U) if rotated else U

    def _decide(self, scores: Array) -> Array:
        return above_threshold(scores, self.threshold_)
