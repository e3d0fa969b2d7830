"""Inner products and distances between rows, dense or sparse."""

import numpy as np
from scipy import sparse

from pml_bench.core.arrays import Array, Matrix, dense


def squared_norms(X: Matrix) -> Array:
    """Return the squared length of each row."""
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def inner_products(A: Matrix, B: Matrix) -> Array:
    """Return A B' as a dense, C-ordered array."""
    return np.ascontiguousarray(dense(A @ B.T))


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """Return the squared Euclidean distance from each row of A to each row of B."""
    distances = inner_products(A, B)
    distances *= -2
    distances += squared_norms(A)[:, None]
    distances += squared_norms(B)
    return np.maximum(distances, 0, out=distances)
