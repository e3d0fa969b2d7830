"""The label sets that are best in expectation for a measure, given calibrated probabilities."""

import numpy as np

from pml_bench.core.arrays import Array

MEASURES = ("micro_f1", "macro_f1", "example_f1", "hamming_loss")


def fit_thresholds(measure: str, probabilities: Array, truth: Array) -> Array:
    """Return a threshold per label, from held-out probabilities and the expected truth.

    A label is worth predicting when its probability passes half the best F1 within reach.
    """
    n_labels = probabilities.shape[1]
    if measure == "micro_f1":
        return np.repeat(_best_f1(probabilities.reshape(-1, 1), truth.reshape(-1, 1)) / 2, n_labels)
    if measure == "macro_f1":
        return _best_f1(probabilities, truth) / 2
    return np.full(n_labels, 0.5)


def best_per_row(probabilities: Array) -> Array:
    """Mark the likeliest labels of each row, as many as make its expected F1 largest."""
    return probabilities > _best_f1(probabilities.T, probabilities.T)[:, None] / 2


def _best_f1(probabilities: Array, truth: Array) -> Array:
    """Return the largest F1 that any cut of each column gives."""
    order = np.argsort(-probabilities, axis=0, kind="stable")
    hits = np.take_along_axis(truth, order, axis=0).cumsum(axis=0)
    return (2 * hits / (hits[-1] + np.arange(1, len(hits) + 1)[:, None])).max(axis=0)
