"""Array types and content hashes."""

import hashlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a dense array or a SciPy CSR matrix; SciPy ships no types


def dense(matrix: Matrix) -> Array:
    """Return the matrix as an ndarray, without a copy if it is one."""
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def fingerprint(*parts: Any) -> str:
    """Hash arrays by content and everything else by its repr."""
    digest = hashlib.sha256()
    for part in parts:
        if sparse.issparse(part):
            csr = part.tocsr()
            indices, starts = csr.indices.astype(np.int64), csr.indptr.astype(np.int64)
            digest.update(fingerprint(csr.shape, csr.data, indices, starts).encode())
        elif isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            digest.update(repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()
