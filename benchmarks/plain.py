"""The programs that a user would write from the papers, with cvxopt, SciPy and scikit-learn.

Each takes training rows, their candidates and new rows, and returns the new rows' scores.
"""

import math
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import KNeighborsRegressor, NearestNeighbors
from sklearn.preprocessing import minmax_scale, normalize
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor
from skmultilearn.problem_transform import BinaryRelevance

from pml_bench.core.arrays import Array
from pml_bench.solvers import literal

K = 10


def _graph(X: Array, found: Array) -> sparse.csr_matrix:
    weights = [nnls(X[near].T, row)[0] for row, near in zip(X, found, strict=True)]
    parts = (normalize(weights, "l1").ravel(), found.ravel(), K * np.arange(len(X) + 1))
    return sparse.csr_matrix(parts, shape=(len(X), len(X)), copy=True)


def drama(X: Array, Y: Array, new: Array, rounds: int = 10) -> Array:
    unit = normalize(X)
    graph = _graph(unit, NearestNeighbors(n_neighbors=K).fit(unit).kneighbors()[1])
    U = literal.label_manifold(graph, Y, 0.01, 0.5, sum_all=False)
    rows, n = np.vstack([X, new]) if rounds else new, len(X)
    scores = np.column_stack([SVR().fit(X, column).predict(rows) for column in U.T])
    for _ in range(rounds):
        inputs = np.hstack([rows, scores])
        tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=0.1, random_state=0)
        scores += tree.fit(inputs[:n], U - scores[:n]).predict(inputs)
    return scores[-len(new) :]


def w_step(X: Array, Y: Array, new: Array) -> Array:
    """Only the first step of PML-lc and PML-fp."""
    sizes = Y.sum(axis=1, keepdims=True)
    fit = literal.rank_svm(X, Y / (2 * sizes * (Y.shape[1] - sizes) + sizes**2))
    return new @ fit.coef.T + fit.intercept


def ranksvm(X: Array, Y: Array, new: Array) -> Array:
    sizes = Y.sum(axis=1, keepdims=True)
    fit = literal.rank_svm(X, Y / np.maximum(sizes * (Y.shape[1] - sizes), 1))
    return new @ fit.coef.T + fit.intercept


def _credible(X: Array, Y: Array, distances: Array, found: Array) -> Array:
    graph = _graph(X, found)
    F = start = normalize(1.0 * Y, "l1")
    for _ in range(1000):
        previous, F = F, normalize(Y * (0.95 * graph @ F + 0.05 * start), "l1")
        if np.linalg.norm(F - previous, 2) < 1e-5:
            break
    smoothed = np.einsum("ik,ikq->iq", 1 - normalize(distances, "l1"), F[found])
    confidences = Y * minmax_scale(smoothed, axis=1)
    return Y & (confidences >= np.minimum(confidences.max(axis=1, keepdims=True), 0.9))


def _svm(X: Array, positive: Array, negative: Array) -> tuple[SVC, Array, Array]:
    used = positive | negative
    return SVC(kernel="linear").fit(X[used], positive[used]), X[used], positive[used]


def p_vls(X: Array, Y: Array, new: Array) -> Array:
    credible = _credible(X, Y, *NearestNeighbors(n_neighbors=K).fit(X).kneighbors())
    q = Y.shape[1]
    votes = np.zeros((len(new), q + 1))
    for u, z in combinations(range(q + 1), 2):  # label q is the virtual one
        classes = (credible[:, u], ~Y[:, u])
        if z < q:
            classes = (credible[:, u] & ~Y[:, z], credible[:, z] & ~Y[:, u])
        svm, *training = _svm(X, *classes)
        votes[np.arange(len(new)), np.where(svm.predict(new), u, z)] += svm.score(*training)
    return votes[:, :q] - votes[:, q:]


def _odds(counts: Array, Y: Array, new_counts: Array, n_values: int) -> Array:
    odds = np.empty(new_counts.shape)
    for u, on in enumerate(Y.T):
        a, b = (1 + np.bincount(counts[rows, u], minlength=n_values) for rows in (on, ~on))
        table = (1 + on.sum()) * a / a.sum() / ((1 + (~on).sum()) * b / b.sum())
        odds[:, u] = table[new_counts[:, u]]
    return odds


def p_map(X: Array, Y: Array, new: Array) -> Array:
    search = NearestNeighbors(n_neighbors=K).fit(X)
    distances, found = search.kneighbors()
    credible, votes = _credible(X, Y, distances, found), np.zeros(Y.shape)
    for u, z in combinations(range(Y.shape[1]), 2):
        svm = _svm(X, credible[:, u] & ~Y[:, z], credible[:, z] & ~Y[:, u])[0]
        votes[np.arange(len(X)), np.where(svm.predict(X), u, z)] += 1
    own, others = (np.ceil(votes[near].mean(axis=1)) for near in (found, search.kneighbors(new)[1]))
    return _odds(own.astype(int), Y, others.astype(int), Y.shape[1])


def cplst(X: Array, Y: Array, new: Array) -> Array:
    means = (2.0 * Y - 1).mean(axis=0)
    Z, ridge = 2.0 * Y - 1 - means, Ridge(alpha=0.1, fit_intercept=False)
    V = np.linalg.eigh(Z.T @ ridge.fit(X, Z).predict(X))[1][:, -5:]
    X, new = (np.column_stack([rows, np.ones(len(rows))]) for rows in (X, new))
    return ridge.fit(X, Z @ V).predict(new) @ V.T + means


def pml_knn(X: Array, Y: Array, new: Array) -> Array:
    return KNeighborsRegressor(K).fit(X, 1.0 * Y).predict(new)


def ml_knn(X: Array, Y: Array, new: Array) -> Array:
    """scikit-multilearn's own ML-kNN no longer runs."""
    search = NearestNeighbors(n_neighbors=K).fit(X)
    own, others = (Y[search.kneighbors(rows, return_distance=False)].sum(1) for rows in (None, new))
    return _odds(own, Y, others, K + 1)


def binary_relevance(X: Array, Y: Array, new: Array, kernel: str = "rbf") -> Array:
    model = BinaryRelevance(SVC(kernel=kernel)).fit(X, Y.astype(int))
    return np.column_stack([svm.decision_function(new) for svm in model.classifiers_])


def linear_relevance(X: Array, Y: Array, new: Array) -> Array:
    return binary_relevance(X, Y, new, "linear")


def lift(X: Array, Y: Array, new: Array) -> Array:
    scores = []
    for on in Y.T:
        count = math.ceil(0.1 * min(on.sum(), (~on).sum()))
        clusters = KMeans(count, init="random", n_init=1, random_state=0)
        centres = np.vstack([clusters.fit(X[rows]).cluster_centers_ for rows in (on, ~on)])
        svm = CalibratedClassifierCV(SVC(kernel="linear"), ensemble=False)
        svm.fit(euclidean_distances(X, centres), on)
        scores.append(svm.predict_proba(euclidean_distances(new, centres))[:, 1])
    return np.column_stack(scores)
