"""Exact sums over all label sets, for independent labels reweighted by the size of the set."""

import numpy as np

from pml_bench.core.arrays import Array
from pml_bench.solvers.jit import jit

_BLOCK = 16  # rows worked on side by side, which lets every inner loop vectorise
_TINY = 1e-300


def sum_over_sets(logits: Array, size_terms: Array) -> tuple[Array, Array, Array]:
    """Sum exp(size_terms[|y|] + logits . y) over the 0/1 vectors y, for each row.

    `logits` is labels x rows, with -inf for a label that is ruled out. `size_terms` is sizes x
    rows, from size 0, and larger sets are ruled out. Returns the log of each sum, each label's
    probability (labels x rows) and each size's (sizes x rows), at a cost of labels x sizes a row.
    """
    top = size_terms.max(axis=0)
    weights = np.exp(size_terms - top)
    odds = np.exp(logits)
    on = odds / (1 + odds)
    marginals, sizes = np.empty(on.shape), np.empty(weights.shape)
    _forward_backward(np.ascontiguousarray(on), np.ascontiguousarray(weights), marginals, sizes)
    total = sizes.sum(axis=0) + _TINY
    marginals /= total
    sizes /= total
    return np.log(total) + top + np.log1p(odds).sum(axis=0), marginals, sizes


@jit
def _forward_backward(on: Array, weights: Array, marginals: Array, sizes: Array) -> None:
    n_labels, n_rows = on.shape
    n_sizes = len(weights)
    # before[j, k]: the chance that k of the first j labels are on.
    before = np.zeros((n_labels + 1, n_sizes, _BLOCK))
    before[0, 0] = 1.0
    # after[k]: the expected weight of the whole set, given k labels on so far.
    after = np.zeros((n_sizes + 1, _BLOCK))
    p, total = np.zeros(_BLOCK), np.zeros(_BLOCK)
    for first in range(0, n_rows, _BLOCK):
        width = min(_BLOCK, n_rows - first)
        for j in range(n_labels):
            for r in range(width):
                p[r] = on[j, first + r]
                before[j + 1, 0, r] = before[j, 0, r] * (1 - p[r])
            for k in range(1, min(j + 2, n_sizes)):
                for r in range(width):
                    before[j + 1, k, r] = before[j, k, r] * (1 - p[r]) + before[j, k - 1, r] * p[r]
        for k in range(n_sizes):
            for r in range(width):
                after[k, r] = weights[k, first + r]
                sizes[k, first + r] = before[n_labels, k, r] * after[k, r]
        for j in range(n_labels - 1, -1, -1):
            for r in range(width):
                p[r] = on[j, first + r]
                total[r] = 0.0
            for k in range(min(j + 1, n_sizes)):
                for r in range(width):
                    gained = after[k + 1, r] * p[r]
                    total[r] += before[j, k, r] * gained
                    after[k, r] = after[k, r] * (1 - p[r]) + gained
            for r in range(width):
                marginals[j, first + r] = total[r]
