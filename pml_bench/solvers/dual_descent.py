"""Compiled passes of dual coordinate descent over whitened rows; see `whitening` for the idea.

Throughout, weights = keep * centre + Z' duals. A survey measures the duality gap and gives each
row a slack: how far its scores may move before any of its dual variables has to. Sweeps then
visit only the rows with little or none.
"""

from collections.abc import Callable

import numpy as np

from pml_bench.core.arrays import Array
from pml_bench.solvers.jit import inlined, jit
from pml_bench.solvers.rows import FlatRows
from pml_bench.solvers.whitening import Whitened

_SWEEP_WORK = 3  # the sweeps between two surveys visit this many times the number of rows
_MAX_SWEEPS = 60
_CENTRE_STEP = 0.5  # one pass solves the inner problem only roughly, so the centre moves halfway


def descend(
    first: Whitened,
    survey: Callable[[Whitened, Array], tuple[float, float, Array]],
    sweep: Callable[[Whitened, Array, Array, Array, int], None],
    weights: Array,
    centre: Array,
    tol: float,
    max_iter: int,
) -> tuple[Array, float, bool]:
    """Alternate surveys and sweeps. Return weights, objective, and whether it is within `tol`."""
    white = first
    for iteration in range(max_iter + 1):
        loss, gap, slack = survey(white, weights)
        keep = white.keep
        objective = loss + np.vdot(weights * (1 - keep), weights) / 2
        # While the centre still moves, the gap alone understates the distance to the optimum.
        drift = np.linalg.norm(keep * (weights - centre)) * np.linalg.norm(keep * weights)
        converged = min(gap + 0.1 * drift, objective) <= tol * objective + 1e-10
        if converged or iteration == max_iter:
            break
        # Nearly separable rows cost far less than planned, and were shrunk more than is good.
        row_cost = objective / len(slack)
        if iteration >= 2 and row_cost < white.row_cost / 3:
            looser = white.retuned(0.7 * row_cost)
            growth = looser.scales / white.scales
            pull, centre = (weights - keep * centre) * growth, weights / growth
            white, weights = looser, looser.keep * centre + pull
        size = min(len(slack), int(1.5 * np.count_nonzero(slack <= 0)) + 20)
        working = np.flatnonzero(slack <= np.partition(slack, size - 1)[size - 1])
        sweeps = min(_MAX_SWEEPS, _SWEEP_WORK * len(slack) // len(working))
        sweep(white, weights, centre, working, sweeps)
    return weights * white.scales / first.scales, objective, converged


@inlined
def _dot(rows: FlatRows, i: int, weights: Array) -> float:
    values = rows.values[rows.starts[i] : rows.starts[i + 1]]
    total = 0.0
    if rows.columns.size:
        columns = rows.columns[rows.starts[i] : rows.starts[i + 1]]
        for j in range(len(values)):
            total += values[j] * weights[columns[j]]
    else:
        for j in range(len(values)):
            total += values[j] * weights[j]
    return total


@inlined
def _add_row(rows: FlatRows, i: int, factor: float, weights: Array) -> None:
    values = rows.values[rows.starts[i] : rows.starts[i + 1]]
    if rows.columns.size:
        columns = rows.columns[rows.starts[i] : rows.starts[i + 1]]
        for j in range(len(values)):
            weights[columns[j]] += factor * values[j]
    else:
        for j in range(len(values)):
            weights[j] += factor * values[j]


@inlined
def _move_centre(weights: Array, centre: Array, keep: Array) -> None:
    for j in range(len(keep)):
        step = _CENTRE_STEP * (weights[j] - centre[j])
        centre[j] += step
        weights[j] += keep[j] * step


@jit
def _shuffle(order: Array, state: Array) -> None:
    """Shuffle by a linear congruential generator, leaving NumPy's global one alone."""
    for i in range(len(order) - 1, 0, -1):
        state[0] = (state[0] * 1664525 + 1013904223) & 0xFFFFFFFF
        j = (state[0] * (i + 1)) >> 32
        order[i], order[j] = order[j], order[i]


@jit
def row_scores(rows: FlatRows, used: Array, weights: Array) -> Array:
    """Return the product of each used row with the weights."""
    scores = np.empty(len(used))
    for at in range(len(used)):
        scores[at] = _dot(rows, used[at], weights)
    return scores


@jit
def survey_margins(
    rows: FlatRows,
    used: Array,
    weights: Array,
    duals: Array,
    targets: Array,
    bounds: Array,
    epsilon: float,
) -> tuple[float, float, Array]:
    """Return the loss, the duality gap and each used row's slack for an SVM or an SVR."""
    loss = gap = 0.0
    slack = np.empty(len(used))
    for at in range(len(used)):
        residual = targets[at] - _dot(rows, used[at], weights)
        low, high, dual = bounds[at, 0], bounds[at, 1], duals[at]
        row_loss = max(0.0, high * (residual - epsilon), low * (residual + epsilon))
        loss += row_loss
        gap += row_loss - dual * residual + epsilon * abs(dual)
        if dual == 0:
            rising = epsilon - residual if high > 0 else np.inf
            slack[at] = min(rising, epsilon + residual if low < 0 else np.inf)
        elif dual == high:
            slack[at] = residual - epsilon
        else:
            slack[at] = -residual - epsilon if dual == low else 0.0
    return loss, gap, slack


@jit
def sweep_margins(
    rows: FlatRows,
    used: Array,
    weights: Array,
    duals: Array,
    targets: Array,
    bounds: Array,
    epsilon: float,
    squared_norms: Array,
    centre: Array,
    keep: Array,
    state: Array,
    working: Array,
    sweeps: int,
) -> None:
    """Minimise over one row's dual variable at a time."""
    for _ in range(sweeps):
        _move_centre(weights, centre, keep)
        _shuffle(working, state)
        for at in working:
            i = used[at]
            free = duals[at] + (targets[at] - _dot(rows, i, weights)) / squared_norms[i]
            shrunk = max(abs(free) - epsilon / squared_norms[i], 0.0)
            dual = min(max(shrunk if free > 0 else -shrunk, bounds[at, 0]), bounds[at, 1])
            if dual != duals[at]:
                _add_row(rows, i, dual - duals[at], weights)
                duals[at] = dual


@jit
def survey_pairs(
    scores: Array, costs: Array, slots: Array, duals: Array
) -> tuple[float, float, Array]:
    """Return the loss, the duality gap and each row's slack for the rank loss.

    The pair (k, l) of row i costs max(0, costs[i, k] - costs[i, l]) times its hinge, and its dual
    variable is duals[slots[i, k], l].
    """
    n, q = scores.shape
    loss = gap = 0.0
    slack = np.empty(n)
    for i in range(n):
        least = np.inf
        for k in range(q):
            if costs[i, k] > 0:
                slot = slots[i, k]
                for other in range(q):
                    cost = costs[i, k] - costs[i, other]
                    if cost > 0:
                        short, dual = 1 - scores[i, k] + scores[i, other], duals[slot, other]
                        pair_loss = cost * max(short, 0.0)
                        loss += pair_loss
                        gap += pair_loss - dual * short
                        least = min(least, -short if dual == 0 else short if dual == cost else 0.0)
        slack[i] = least
    return loss, gap, slack


@jit
def sweep_pairs(
    rows: FlatRows,
    weights: Array,
    costs: Array,
    slots: Array,
    duals: Array,
    squared_norms: Array,
    centre: Array,
    keep: Array,
    state: Array,
    working: Array,
    sweeps: int,
) -> None:
    """Update all pairs of a row before touching the weights: a pass costs n (q d + q^2)."""
    q = len(weights)
    scores, moved = np.empty(q), np.empty(q)
    for _ in range(sweeps):
        for k in range(q):
            _move_centre(weights[k], centre[k], keep)
        _shuffle(working, state)
        for i in working:
            norm, rate = squared_norms[i], 0.5 / squared_norms[i]
            for k in range(q):
                scores[k], moved[k] = _dot(rows, i, weights[k]), 0.0
            for k in range(q):
                if costs[i, k] > 0:
                    slot = slots[i, k]
                    for other in range(q):
                        cost = costs[i, k] - costs[i, other]
                        if cost > 0:
                            old = duals[slot, other]
                            new = min(max(old + rate * (1 - scores[k] + scores[other]), 0.0), cost)
                            if new != old:
                                duals[slot, other] = new
                                moved[k] += new - old
                                moved[other] -= new - old
                                scores[k] += (new - old) * norm
                                scores[other] -= (new - old) * norm
            for k in range(q):
                if moved[k] != 0:
                    _add_row(rows, i, moved[k], weights[k])


@jit
def clip_pairs(costs: Array, slots: Array, duals: Array) -> Array:
    """Clip the dual variables to new costs, in place. Return their net sum per row and label."""
    n, q = costs.shape
    net = np.zeros((n, q))
    for i in range(n):
        for k in range(q):
            slot = slots[i, k]
            if slot >= 0:
                for other in range(q):
                    dual = min(duals[slot, other], max(costs[i, k] - costs[i, other], 0.0))
                    duals[slot, other] = dual
                    net[i, k] += dual
                    net[i, other] -= dual
    return net
