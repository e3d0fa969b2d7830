"""A change of variables under which dual coordinate descent is fast at any feature scale.

Descent crawls when C |x|^2 is large, and cannot leave a bias unpenalised. Both have one cure.
Shrink the directions of high variance, append a constant column, and call the rows Z. The
penalty on the new weights v is then sum((1 - keep) v^2) / 2, with keep = 1 for the bias. Adding
the proximal term sum(keep (v - centre)^2) / 2 restores a plain ridge penalty, and moving the
centre towards v after every pass makes the added term vanish at the solution.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from pml_bench.core.arrays import Array, Matrix
from pml_bench.solvers.rows import FlatRows, flat_rows

#: Past this many rows and features, finding the principal axes costs more than it saves.
_MAX_AXES = 2000
_BIAS_SHARE = 0.05
#: The mean of C |z|^2 to shrink to. Lower makes a pass more exact and the centre slower. Sparse
#: rows are not rotated, so shrinking them gains less. Measured on the catalogue's datasets.
_DENSE_STIFFNESS, _SPARSE_STIFFNESS = 0.7, 2.5


@dataclass(frozen=True)
class Whitened:
    """The rows Z, and the way back to weights on the original features."""

    Z: Matrix
    rows: FlatRows
    squared_norms: Array
    keep: Array
    mean: Array
    axes: Array | None
    scales: Array  # one per column of Z; the last is the constant column's value

    def original(self, V: Array) -> tuple[Array, Array]:
        """Turn weights on Z, a row per output, into coefficients and intercepts on X."""
        scaled = V * self.scales
        coef = scaled[:, :-1] if self.axes is None else scaled[:, :-1] @ self.axes.T
        return np.ascontiguousarray(coef), scaled[:, -1] - coef @ self.mean


def whiten(X: Matrix, row_cost: float, *, rotate: bool = True) -> Whitened:
    """Shrink the rows of X to suit a loss that weighs each of them by about `row_cost`."""
    squared_norm = (_SPARSE_STIFFNESS if sparse.issparse(X) else _DENSE_STIFFNESS) / row_cost
    n, d = X.shape
    axes = None
    if sparse.issparse(X):
        mean = np.zeros(d)
        variances = np.bincount(X.indices, X.data**2, minlength=d) / n
    else:
        mean = X.mean(axis=0, dtype=np.float64)
        centred = np.empty((n, d + 1), X.dtype)  # the spare column becomes the constant
        np.subtract(X, mean.astype(X.dtype), out=centred[:, :d])
        X = centred[:, :d]
        variances = np.einsum("ij,ij->j", X, X).astype(np.float64) / n
        if rotate and variances.sum() > squared_norm and min(n, d) <= _MAX_AXES:
            variances, axes = _principal_axes(X)
    shrink = 1 / (1 + _strength(variances, squared_norm) * variances)
    length = shrink @ variances
    constant = np.sqrt(_BIAS_SHARE * max(length, 0.1 * squared_norm))
    scales = np.append(np.sqrt(shrink), constant)
    if sparse.issparse(X):
        Z = sparse.hstack([X, np.ones((n, 1))], format="csr")
        Z.data *= scales[Z.indices]
        norms = np.add.reduceat(Z.data**2, Z.indptr[:-1])
    else:
        Z = centred
        if axes is None:
            Z[:, :-1] *= scales[:-1].astype(Z.dtype)
        else:
            Z = np.empty((n, len(scales)), X.dtype)
            np.matmul(X, (axes * scales[:-1]).astype(X.dtype), out=Z[:, :-1])
        Z[:, -1] = constant
        norms = np.einsum("ij,ij->i", Z, Z).astype(np.float64)
    return Whitened(Z, flat_rows(Z), norms, np.append(1 - shrink, 1.0), mean, axes, scales)


def _principal_axes(centred: Array) -> tuple[Array, Array]:
    """Return the variance along each principal axis, and the axes as columns."""
    n, d = centred.shape
    if d > n:
        _, singular, axes = linalg.svd(centred, full_matrices=False, check_finite=False)
        return singular.astype(np.float64) ** 2 / n, axes.T
    variances, axes = linalg.eigh(centred.T @ centred / n, driver="evd", check_finite=False)
    return np.maximum(variances, 0).astype(np.float64), axes


def _strength(variances: Array, target: float) -> float:
    """Return the s at which sum(v / (1 + s v)) falls to the target, to within a few percent."""
    strength = 0.0
    while (length := (shrunk := variances / (1 + strength * variances)).sum()) > 1.02 * target:
        strength += (length - target) / (shrunk @ shrunk)
    return strength
