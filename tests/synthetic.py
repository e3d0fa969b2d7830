"""Small problems with a known truth."""

import numpy as np


def planted(rows, features=12, labels=5, density=1.0, seed=0):
    """Return rows around one centre per label, the true labels, and those plus one false label."""
    random = np.random.default_rng(seed)
    truth = random.random((rows, labels)) < 0.1
    truth[np.arange(rows), random.integers(labels, size=rows)] = True
    X = truth @ random.normal(size=(labels, features)) + 0.6 * random.normal(size=(rows, features))
    X = (X - X.min()) / np.ptp(X)
    X *= np.quantile(X, 1 - density) <= X
    candidates = truth.copy()
    candidates[np.arange(rows), np.where(truth, -1, random.random(truth.shape)).argmax(1)] = True
    return X, truth, candidates
