"""Nearest neighbours by Euclidean distance: exact in blocks, or shortlisted by an index."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from pml_bench.core.arrays import Array, Matrix
from pml_bench.solvers.jit import jit
from pml_bench.solvers.products import inner_products, squared_norms
from pml_bench.solvers.rows import FlatRows, flat_rows

_BLOCK_CELLS = 2**21
_INDEX_WIDTH = 128
_PROBED_CELLS = 16
_SHORTLIST_FACTOR = 8


def exact_neighbours(X: Matrix, queries: Matrix | None, k: int) -> tuple[Array, Array]:
    """Return each query's k nearest rows of X and their distances, the nearest first.

    Without queries, each row of X is one and is not its own neighbour. Of equally distant rows
    the earlier wins.
    """
    own = queries is None
    if not sparse.issparse(X) and not sparse.issparse(queries):
        # Large offsets would swamp the differences. A whole shift keeps ties between counts exact.
        shift = np.round(X.mean(axis=0))
        if np.abs(shift).max() > 1:
            X, queries = X - shift, None if queries is None else queries - shift
    queries = X if queries is None else queries
    norms, query_norms = squared_norms(X), squared_norms(queries)
    found = np.zeros((queries.shape[0], k), np.int64)
    squares = np.full(found.shape, np.inf)
    height = max(64, _BLOCK_CELLS // X.shape[0])
    X = X.tocsc() if sparse.issparse(X) else X  # transposed, it is the CSR that products need
    for top in range(0, len(found) if k else 0, height):
        block = slice(top, top + height)
        products = inner_products(queries[block], X)
        _select(products, norms, top if own else -len(found), found[block], squares[block])
    return found, np.sqrt(np.maximum(squares + query_norms[:, None], 0))


def approximate_neighbours(X: Matrix, queries: Matrix | None, k: int) -> tuple[Array, Array]:
    """As `exact_neighbours`, among a shortlist from a FAISS index of the principal components."""
    import faiss

    own, n = queries is None, X.shape[0]
    queries = X if queries is None else queries
    queries = sparse.csr_matrix(queries) if sparse.issparse(X) else queries
    queries = queries.toarray() if sparse.issparse(queries) > sparse.issparse(X) else queries
    points, probes = _project(X, queries)
    cells = max(1, min(int(3 * np.sqrt(n)), n // 40))
    index: Any = faiss.index_factory(points.shape[1], f"IVF{cells},SQ8")  # a byte per coordinate
    index.cp.max_points_per_centroid, index.cp.min_points_per_centroid, index.cp.niter = 40, 1, 5
    index.train(points)
    index.add(points)
    index.nprobe = _PROBED_CELLS
    shortlist = index.search(probes, _SHORTLIST_FACTOR * (k + 1))[1]
    short = np.flatnonzero(shortlist[:, k - (not own)] < 0)
    if len(short):  # the nearest cells were nearly empty
        index.nprobe = cells
        shortlist[short] = index.search(probes[short], shortlist.shape[1])[1]
    if own:
        shortlist[shortlist == np.arange(n)[:, None]] = -1
    shortlist.sort(axis=1)
    squares = _listed_distances(flat_rows(X), flat_rows(queries), X.shape[1], shortlist)
    order = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(shortlist, order, 1), np.sqrt(np.take_along_axis(squares, order, 1))


def _project(X: Matrix, queries: Matrix) -> tuple[Array, Array]:
    """Give both sets of rows the few float32 coordinates that the index works on."""
    sample = X[:: max(1, X.shape[0] // 5000)]
    mean = np.asarray(sample.mean(axis=0)).ravel()
    sample = sample if sparse.issparse(X) else sample - mean
    axes = randomized_svd(sample, min(_INDEX_WIDTH, X.shape[1]), n_iter=2, random_state=0)[2].T
    points = (X @ axes - mean @ axes).astype(np.float32)
    probes = points if queries is X else (queries @ axes - mean @ axes).astype(np.float32)
    if sparse.issparse(X):
        # What the axes miss of a sparse row is nearly orthogonal to every other row, so it adds
        # its squared length to all distances from that row.
        missed = np.maximum(squared_norms(X) - squared_norms(X @ axes), 0)
        points = np.column_stack([points, np.sqrt(missed / 2).astype(np.float32)])
        probes = np.pad(probes, ((0, 0), (0, 1)))
    return np.ascontiguousarray(points), np.ascontiguousarray(probes)


@jit
def _select(products: Array, norms: Array, first_own: int, found: Array, squares: Array) -> None:
    """Keep each row's smallest |x|^2 - 2 <query, x> by insertion."""
    k = found.shape[1]
    for i in range(len(products)):
        worst = np.inf
        for j in range(len(norms)):
            square = norms[j] - 2 * products[i, j]
            if square < worst and j != first_own + i:
                # A lead within rounding error is a tie, which the earlier row keeps.
                tied = square + 1e-13 * (norms[j] + abs(square))
                at = k
                while at > 0 and squares[i, at - 1] > tied:
                    at -= 1
                    if at < k - 1:
                        found[i, at + 1], squares[i, at + 1] = found[i, at], squares[i, at]
                if at < k:
                    found[i, at], squares[i, at] = j, square
                    worst = squares[i, k - 1]


@jit
def _listed_distances(rows: FlatRows, queries: FlatRows, width: int, listed: Array) -> Array:
    """Return the squared distance from each query to its listed rows; -1 lists none."""
    squares, spread = np.full(listed.shape, np.inf), np.zeros(width)
    for i in range(len(listed)):
        query = queries.values[queries.starts[i] : queries.starts[i + 1]]
        columns = queries.columns[queries.starts[i] : queries.starts[i + 1]]
        length = 0.0
        for at in range(len(columns)):
            spread[columns[at]] = query[at]
            length += query[at] ** 2
        for place in range(listed.shape[1]):
            j = listed[i, place]
            if j >= 0:
                row, total = rows.values[rows.starts[j] : rows.starts[j + 1]], length
                if rows.columns.size or len(row) != width:
                    for at in range(len(row)):
                        total += row[at] * (row[at] - 2 * spread[rows.columns[rows.starts[j] + at]])
                else:
                    for at in range(width):
                        total += (row[at] - query[at]) ** 2
                squares[i, place] = max(total, 0.0)
        for at in range(len(columns)):
            spread[columns[at]] = 0.0
    return squares
