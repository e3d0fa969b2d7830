"""One layout for dense and sparse rows, so that a compiled loop serves both."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pml_bench.core.arrays import Array, Matrix, dense

#: Below this share of non-zero cells, sparse arithmetic is the faster.
SPARSE_BELOW = 0.2


class FlatRows(NamedTuple):
    """CSR arrays. Dense rows have every cell in `values` and an empty `columns`."""

    values: Array
    columns: Array
    starts: Array


def flat_rows(X: Matrix) -> FlatRows:
    """View a matrix as FlatRows."""
    if sparse.issparse(X):
        return FlatRows(X.data, X.indices.astype(np.uint32), X.indptr.astype(np.int64))
    starts = np.arange(len(X) + 1, dtype=np.int64) * X.shape[1]
    return FlatRows(np.require(X, requirements="CW").ravel(), np.empty(0, np.uint32), starts)


def by_density(X: Matrix) -> Matrix:
    """Store X as its content suggests, so that dense and sparse input give the same model."""
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    if filled == 0 and X.shape[0] * X.shape[1] < 10**6:
        return dense(X)
    return sparse.csr_matrix(X) if filled < SPARSE_BELOW * X.shape[0] * X.shape[1] else dense(X)
