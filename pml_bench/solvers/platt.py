"""Platt's sigmoid from decision values to probabilities (Platt 1999; Lin, Lin & Weng 2007)."""

import numpy as np
from scipy.special import expit

from pml_bench.core.arrays import Array


def fit_sigmoid(scores: Array, positive: Array) -> tuple[float, float]:
    """Return the slope and the offset of the log-odds, by Newton's method on smoothed targets."""
    ones, zeros = positive.sum(), (~positive).sum()
    targets = np.where(positive, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    design = np.column_stack([scores, np.ones(len(scores))])
    # An SVM that finds nothing scores a constant, plus solver noise that must not be magnified.
    penalty = np.diag([1e-2, 1e-9])

    def loss(at: Array) -> float:
        logits = design @ at
        return float(np.logaddexp(0, logits).sum() - targets @ logits + at @ penalty @ at / 2)

    line = np.array([0.0, np.log((ones + 1) / (zeros + 1))])
    for _ in range(100):
        fitted = expit(design @ line)
        gradient = design.T @ (fitted - targets) + penalty @ line
        step = np.linalg.solve(design.T * (fitted * (1 - fitted)) @ design + penalty, gradient)
        if gradient @ step < 1e-9:
            break
        current = loss(line)
        while loss(line - step) > current:
            step /= 2
        line -= step
    return float(line[0]), float(line[1])
