"""The published updates of the recent baselines, step by step, with no regard for cost."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist


def symmetric(X):
    return 2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def on_singular_values(A, function):
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    return U * function(s) @ Vt


def polar(A, rank=None):
    U, _, Vt = np.linalg.svd(A, full_matrices=False)
    return U[:, :rank] @ Vt[:rank]


def soft(A, t):
    return np.sign(A) * np.maximum(np.abs(A) - t, 0)


def simplex(v):
    descending = np.sort(v)[::-1]
    levels = (descending.cumsum() - 1) / np.arange(1, len(v) + 1)
    return np.maximum(v - levels[descending > levels][-1], 0)


def pml_ni(X, Y, penalty, beta, gamma, rounds=500):
    X = with_ones(symmetric(X))
    U = V = A = np.zeros((X.shape[1], Y.shape[1]))
    mu = 1e-4
    for _ in range(rounds):
        gram = X.T @ X + (penalty + mu) * np.eye(X.shape[1])
        W = np.linalg.solve(gram, X.T @ Y + mu * (U + V) + A)
        before, U = U, on_singular_values(W - V - A / mu, lambda s, t=beta / mu: soft(s, t))
        V = soft(W - U - A / mu, gamma / mu)
        settled = mu * linalg.norm(U - before) / linalg.norm(W) < 1e-5
        mu = min(1.1 * mu, 1e10) if settled else mu
        A = A + mu * (U + V - W)
        if settled and linalg.norm(W - U - V) / linalg.norm(W) < 1e-7:
            break
    return X @ U


def nlr(X, Y, noise_cost=1.7, beta=100, gamma=10):
    K = np.linalg.solve((1 + beta) * X.T @ X + gamma * np.eye(X.shape[1]), X.T)
    W2, N = np.zeros((X.shape[1], Y.shape[1])), 0
    for _ in range(100):
        W1 = K @ (Y - N + beta * (1 - X @ W2))
        W2 = K @ (1 - Y + N + beta * (1 - X @ W1))
        N = Y * (1 - noise_cost / 2 > X @ (W1 - W2))
    return X @ W1, N


def schirn(X, Y, alpha=0.5, beta=0.04, penalty=0.1):
    C = A = np.ones(Y.shape)
    mu = 1e-4
    for _ in range(100):
        W = np.linalg.solve(mu * X.T @ X + 2 * penalty * np.eye(X.shape[1]), X.T @ (mu * C - A))
        N = Y * ((1 - alpha) / 2 > C)
        G = (2 * (Y - N) + A + mu * X @ W) / (2 + mu)
        C = G + 2 * beta / (2 + mu) * polar(G)
        A = A + mu * (X @ W - C)
        mu = min(1.1 * mu, 10)
    return X @ W, N


def pml_lenfn(X, Y, seed):
    X, q = symmetric(X), Y.shape[1]
    distances = cdist(X, X)
    S = np.exp(-distances / (2 * np.sort(distances)[:, 1].mean() ** 2))
    T = np.zeros(Y.shape)
    for i, row in enumerate(S):
        band = 0.2 * np.ptp(row)
        near, far = Y[row >= row.max() - band], Y[row <= row.min() + band]
        T[i] = Y[i] * (0.7 * Y[i] + 0.2 * near.mean(axis=0) + 0.1 * (1 - far).mean(axis=0))
    R = T.T @ T / np.diag(T.T @ T)[:, None]
    L = np.diag(R.sum(axis=1)) - R
    X = with_ones(X)
    random = np.random.RandomState(seed)
    U, V = random.standard_normal((q, q)), random.standard_normal((X.shape[1], q))
    objectives = []
    for done in range(1, 201):
        H = 1 / (1 + np.exp(-X @ V))
        W = linalg.solve_sylvester(2 * X.T @ X, 10 * np.eye(q) + (L + L.T) / 2, X.T @ (T + H @ U))
        U = np.linalg.solve(H.T @ H + 0.01 * np.eye(q), H.T @ X @ W)
        V = V - 0.001 * (X.T @ (H * (1 - H) * ((H @ U - X @ W) @ U.T)) + 10 * V)
        fit = np.sum((X @ W - T) ** 2) + np.sum((X @ W - H @ U) ** 2) + np.trace(W @ L @ W.T)
        objectives.append(fit + 10 * np.sum(W**2) + 0.01 * np.sum(U**2) + 10 * np.sum(V**2))
        if done >= 6 and 1 - objectives[-1] / objectives[-2] < 1e-3:
            break
    return X @ W, T, done


def anchor_features(X, random):
    anchors = X[np.sort(random.permutation(len(X))[: 5 * X.shape[1]])]
    D = cdist(X, anchors, "sqeuclidean")
    Phi = np.exp(-D / (2 * D.mean()))
    return with_ones(Phi - Phi.mean(axis=0))


def pml_plr(X, Y, seed, beta=0.01, penalty=1, alpha=0.1, mu=1000):
    X, (n, q), random = symmetric(X), Y.shape, np.random.RandomState(seed)
    Phi, G = anchor_features(X, random), cdist(X, X, "sqeuclidean")
    near = G.argsort().argsort()
    R = ((near >= 1) & (near <= 5)) * np.exp(-G / (2 * G[near == 1].mean() ** 2))
    L = np.diag((R + R.T).sum(axis=1) / 2) - (R + R.T) / 2
    F, C, E, H = Y, np.eye(n), 0, random.standard_normal((n, int(np.ceil(0.8 * q))))
    objectives = []
    for done in range(1, 41):
        W = np.linalg.solve(Phi.T @ Phi + penalty * np.eye(Phi.shape[1]), Phi.T @ F)
        Z = polar(F @ Y.T, q) @ Y
        P = polar(H.T @ (2 * C @ Y + mu * (Y - E)))
        H = np.linalg.solve(mu * np.eye(n) - 2 * C @ C.T, (mu * (Y - E) - 2 * C @ Y) @ P.T)
        C = linalg.pinv(2 * H @ H.T, rtol=1e-10) @ (2 * H @ P @ Y.T + 2 * beta * F @ F.T @ L - G)
        C = np.apply_along_axis(simplex, 0, C)
        E = np.maximum(Y - H @ P - alpha / mu, 0)
        below = 2 * F + beta * (L @ C + C.T @ L) @ F + 2.2e-16
        F = (F * (Phi @ W + Z) - Y * np.maximum(F - Y, 0)) / below
        fit = np.sum((Phi @ W - F) ** 2) + np.sum((Z - F) ** 2) + np.sum((Y - C.T @ H @ P) ** 2)
        graph = np.sum(G * C) + beta * np.trace(F.T @ L @ C @ F)
        objectives.append(fit + graph + alpha * np.abs(Y - H @ P).sum() + penalty * np.sum(W**2))
        if done >= 6 and 1 - objectives[-1] / objectives[-2] < 1e-4:
            break
    return Phi @ W, done
