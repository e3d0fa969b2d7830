"""Multi-output regression trees (CART, squared error) on columns that are sorted once.

Zeros are never stored: a column's negative cells are scanned upwards and its positive cells
downwards, so that sparse features cost what their non-zero cells do.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pml_bench.core.arrays import Array, Matrix, dense
from pml_bench.solvers.jit import jit

Tree = dict[str, Array]  # feature (-1 at a leaf), threshold, left (right is left + 1), value


class SortedColumns(NamedTuple):
    """Each column's non-zero cells in ascending order, in single precision as in scikit-learn."""

    values: Array
    rows: Array
    starts: Array


def sort_columns(X: Matrix) -> SortedColumns:
    """Sort every column of X."""
    n, d = X.shape
    if sparse.issparse(X):
        X = X.astype(np.float32).tocsc()
        X.eliminate_zeros()
        order = np.lexsort((X.data, np.repeat(np.arange(d), np.diff(X.indptr))))
        rows = X.indices[order].astype(np.uint32)
        return SortedColumns(X.data[order], rows, X.indptr.astype(np.int64))
    values, rows, starts = np.empty(n * d, np.float32), np.empty(n * d, np.uint32), [0]
    for column in np.ascontiguousarray(X.T, dtype=np.float32):
        order = np.argsort(column)
        order = order[column[order] != 0]
        cells = slice(starts[-1], starts[-1] + len(order))
        values[cells], rows[cells] = column[order], order
        starts.append(cells.stop)
    return SortedColumns(values, rows, np.array(starts, dtype=np.int64))


def grow_tree(
    blocks: list[Matrix], columns: list[SortedColumns], targets: Array, depth: int, min_leaf: int
) -> Tree:
    """Fit a tree to the blocks' columns side by side, a level at a time."""
    n = len(targets)
    feature, threshold, left = [-1], [0.0], [0]
    node_of = np.zeros(n, np.int64)
    level = np.array([0])
    for _ in range(depth):
        counts, sums = _totals(node_of, targets, len(feature))
        level = level[counts[level] >= 2 * min_leaf]
        if not len(level):
            break
        slot_of = np.full(len(feature), -1, np.int32)
        slot_of[level] = np.arange(len(level))
        # With targets centred in each node, a split's gain is |left sum|^2 n / (n_left n_right).
        centred = targets - (sums / np.maximum(counts, 1)[:, None])[node_of]
        best = (np.full(len(level), 1e-12), np.full(len(level), -1), np.zeros(len(level)))
        offset = 0
        for block in columns:
            _improve(block, offset, slot_of[node_of], centred, counts[level], min_leaf, *best)
            offset += len(block.starts) - 1
        first_child = len(feature)
        for node, column, cut in zip(level, best[1], best[2], strict=True):
            if column >= 0:
                feature[node], threshold[node], left[node] = column, cut, len(feature)
                feature, threshold, left = [*feature, -1, -1], [*threshold, 0, 0], [*left, 0, 0]
                _send_down(node_of, node, _column(blocks, column) > cut, left[node])
        level = np.arange(first_child, len(feature))
    counts, sums = _totals(node_of, targets, len(feature))
    return {
        "feature": np.array(feature),
        "threshold": np.array(threshold),
        "left": np.array(left),
        "value": sums / np.maximum(counts, 1)[:, None],
    }


def apply_tree(tree: Tree, blocks: list[Matrix]) -> Array:
    """Return the leaf value of each row."""
    node_of = np.zeros(blocks[0].shape[0], np.int64)
    for node in np.flatnonzero(tree["feature"] >= 0).tolist():  # parents come before children
        goes_right = _column(blocks, tree["feature"][node]) > tree["threshold"][node]
        _send_down(node_of, node, goes_right, tree["left"][node])
    return tree["value"][node_of]


def _send_down(node_of: Array, node: int, goes_right: Array, left: int) -> None:
    here = node_of == node
    node_of[here] = left + goes_right[here]


def _column(blocks: list[Matrix], index: int) -> Array:
    for block in blocks:
        if index < block.shape[1]:
            break
        index -= block.shape[1]
    return dense(block[:, index]).ravel().astype(np.float32).astype(np.float64)


@jit
def _totals(node_of: Array, targets: Array, n_nodes: int) -> tuple[Array, Array]:
    counts, sums = np.zeros(n_nodes, np.int64), np.zeros((n_nodes, targets.shape[1]))
    for i in range(len(node_of)):
        counts[node_of[i]] += 1
        for j in range(targets.shape[1]):
            sums[node_of[i], j] += targets[i, j]
    return counts, sums


@jit
def _improve(
    columns: SortedColumns,
    offset: int,
    slot_of: Array,
    centred: Array,
    sizes: Array,
    min_leaf: int,
    best_gain: Array,
    best_feature: Array,
    best_cut: Array,
) -> None:
    """Raise each node's best split wherever one of these columns offers a better one."""
    values, rows, starts = columns
    n_slots, q = len(sizes), centred.shape[1]
    sums, lengths = np.empty((n_slots, q)), np.empty(n_slots)
    counts, last = np.empty(n_slots, np.int64), np.empty(n_slots)
    positives, least_positive = np.empty(n_slots, np.int64), np.empty(n_slots)
    for column in range(len(starts) - 1):
        for upwards in (False, True):
            sums[:] = 0.0
            counts[:] = 0
            for step in range(starts[column + 1] - starts[column]):
                at = starts[column] + step if upwards else starts[column + 1] - 1 - step
                value, row = np.float64(values[at]), rows[at]
                if (value > 0) == upwards:
                    break
                slot = slot_of[row]
                if slot < 0:
                    continue
                seen, size = counts[slot], sizes[slot]
                # The margin gives a tie to the earlier column, whatever the rounding.
                if (
                    lengths[slot] * size > best_gain[slot] * (seen * (size - seen))
                    and min_leaf <= seen <= size - min_leaf
                    and value != last[slot]
                ):
                    best_gain[slot] = (1 + 1e-9) * lengths[slot] * size / (seen * (size - seen))
                    best_feature[slot], best_cut[slot] = offset + column, (value + last[slot]) / 2
                length = 0.0
                for j in range(q):
                    total = sums[slot, j] + centred[row, j]
                    sums[slot, j] = total
                    length += total * total
                counts[slot], last[slot], lengths[slot] = seen + 1, value, length
            for slot in range(n_slots):  # the split between the scanned cells and all the rest
                seen, size, beyond = counts[slot], sizes[slot], 0.0
                if not upwards:
                    positives[slot], least_positive[slot] = seen, last[slot]
                elif seen + positives[slot] == size:
                    beyond = least_positive[slot]
                if min_leaf <= seen <= size - min_leaf:
                    gain = lengths[slot] * size / (seen * (size - seen))
                    # Without zeros both scans end in the same split, and the second places it.
                    same = best_feature[slot] == offset + column and beyond != 0
                    if gain * (1 + 2e-9 * same) > best_gain[slot]:
                        best_gain[slot] = (1 + 1e-9) * gain
                        best_feature[slot] = offset + column
                        best_cut[slot] = (last[slot] + beyond) / 2
