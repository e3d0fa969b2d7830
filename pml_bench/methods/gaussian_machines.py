"""One Gaussian-kernel SVM or SVR per column, all on one Gram matrix or one low-rank map."""

from typing import Any

import numpy as np

from pml_bench.core.arrays import Array, Matrix
from pml_bench.methods.kernels import gaussian_gram, gaussian_times, nystroem
from pml_bench.solvers.kernel_svm import kernel_svc, kernel_svr
from pml_bench.solvers.linear_svm import LinearSvms

Machines = dict[str, Any]  # rows, weights (a column per machine), intercept, gamma

_EXACT_TOL = 1e-3  # LIBSVM's default, on the same measure
_LOW_RANK_TOL, _LOW_RANK_ITERATIONS = 1e-3, 300  # far below the error of the approximation


def fit_machines(
    X: Matrix,
    targets: Array,
    *,
    C: float,
    gamma: float,
    epsilon: float | None,
    n_landmarks: int | None,
    random_state: Any,
) -> tuple[Machines, Array]:
    """Return the machines and their outputs on X.

    They are regressors if there is an `epsilon`, and exact unless there are landmarks. A constant
    column gets a constant output: its value, or +1 or -1 for a classifier.
    """
    intercept = targets[0].astype(float) if epsilon is not None else np.where(targets[0], 1.0, -1.0)
    varying = np.flatnonzero((targets != targets[0]).any(axis=0))
    columns = np.ascontiguousarray(targets.T)
    if n_landmarks is None:
        gram, weights = gaussian_gram(X, gamma), np.zeros(targets.shape)
        for j in varying:
            weights[:, j], intercept[j] = (
                kernel_svc(gram, columns[j], C, _EXACT_TOL)
                if epsilon is None
                else kernel_svr(gram, columns[j], C, epsilon, _EXACT_TOL)
            )
        outputs, support = gram @ weights, weights.any(axis=1)
        rows, weights = X[support], weights[support]
    else:
        rows, to_features, features = nystroem(X, gamma, n_landmarks, random_state)
        svms = LinearSvms(features, C, _LOW_RANK_TOL, _LOW_RANK_ITERATIONS, rotate=False)
        fits = [
            svms.classify(columns[j]) if epsilon is None else svms.regress(columns[j], epsilon)
            for j in varying
        ]
        coef = np.zeros((targets.shape[1], features.shape[1]))
        coef[varying], intercept[varying] = svms.coefficients([fit.weights for fit in fits])
        outputs, weights = features @ coef.T.astype(np.float32), to_features @ coef.T
    machines = {"rows": rows, "weights": weights, "intercept": intercept, "gamma": gamma}
    return machines, outputs + intercept


def machine_outputs(machines: Machines, X: Matrix) -> Array:
    """Return each machine's decision value for each row."""
    outputs = gaussian_times(X, machines["rows"], machines["gamma"], machines["weights"])
    return outputs + machines["intercept"]
