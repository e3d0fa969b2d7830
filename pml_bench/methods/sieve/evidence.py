"""From the kernels' scores to the terms that the calibration weighs."""

import numpy as np
from scipy import linalg, optimize

from pml_bench.core.arrays import Array

_INFORMATIVE_Z = 3.0


def fit_blend(
    scores: Array, targets: Array, rates: Array, correlations: bool
) -> tuple[dict, Array]:
    """Learn to blend the kernels and to correct each label by the others.

    `rates` are the labels' frequencies. Returns what `evidence` needs for new rows, and the
    evidence of the training rows, with each row left out of the correction too.
    """
    flat = scores.reshape(len(scores), -1).astype(np.float64)
    root = linalg.cholesky(flat @ flat.T + 0.1 * np.eye(len(flat)))
    shares = optimize.nnls(root, linalg.solve_triangular(root, flat @ targets.ravel(), "T"))[0]
    blended = (shares @ flat).reshape(targets.shape)
    blend = {"shares": shares, "variances": rates * (1 - rates)}
    correction = np.zeros(targets.shape)
    if correlations:
        blend["across"], correction = _ridge_across_labels(blended, targets - blended)
    return blend, _terms(scores, blended, correction, blend["variances"])


def evidence(scores: Array, blend: dict) -> Array:
    """Return the terms of new rows (terms x labels x rows)."""
    blended = np.tensordot(blend["shares"], scores, 1)
    correction = blended @ blend["across"] if "across" in blend else np.zeros(blended.shape)
    return _terms(scores, blended, correction, blend["variances"])


def is_informative(scores: Array, targets: Array) -> bool:
    """Test whether some kernel's leave-one-out scores agree with the targets beyond chance."""
    agreement = np.einsum("kij,ij->ki", scores, targets)
    # Each pair of rows enters the sum twice, once from either side, which doubles its variance.
    spread = np.sqrt(2 * len(targets) * agreement.var(axis=1))
    return bool((agreement.sum(axis=1) > _INFORMATIVE_Z * spread + 1e-9).any())


def _terms(scores: Array, blended: Array, correction: Array, variances: Array) -> Array:
    """Least-squares scores are on the scale of probabilities: these terms bend them to log-odds."""
    total = blended + correction
    bent = 2 * np.arcsinh(total / (2 * variances))
    terms = np.empty((len(scores) + 4, *total.T.shape), scores.dtype)
    terms[0], terms[1], terms[2] = bent.T, np.abs(bent.T), 4 * total.T
    for index, score in enumerate((*scores, correction), start=3):
        terms[index] = (score * (2 / np.sqrt(variances))).T
    return terms


def _ridge_across_labels(inputs: Array, residuals: Array) -> tuple[Array, Array]:
    """Regress with the penalty of least leave-one-out error; return weights and those scores."""
    values, vectors = linalg.eigh(inputs.T @ inputs)
    rotated = inputs @ vectors
    moments = rotated.T @ residuals
    fits = []
    for penalty in (values[-1] + 1e-6) * np.array([0.01, 0.1, 1, 10]):
        weights = moments / (values + penalty)[:, None]
        leverage = np.square(rotated) @ (1 / (values + penalty))
        errors = (residuals - rotated @ weights) / (1 - leverage[:, None])
        fits.append((np.square(errors).sum(), vectors @ weights, residuals - errors))
    return min(fits, key=lambda fit: fit[0])[1:]
