"""DRAMA and N-DRAMA: confidences from the feature manifold, then regression onto them."""

import math
from typing import Any, ClassVar

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from pml_bench.core.arrays import Array, Matrix
from pml_bench.core.sharing import shared
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.gaussian_machines import Machines, fit_machines, machine_outputs
from pml_bench.methods.kernels import GAMMA, resolve_gamma, uses_low_rank
from pml_bench.methods.neighbours import APPROXIMATE, neighbour_graph, uses_index
from pml_bench.methods.parameters import NON_NEGATIVE, POSITIVE, SHARE, Allowed, one_of, whole
from pml_bench.solvers import literal
from pml_bench.solvers.label_manifold import solve_label_manifold
from pml_bench.solvers.rows import by_density
from pml_bench.solvers.trees import apply_tree, grow_tree, sort_columns

_TREE_ROWS = 20_000  # a few large leaves are placed as well by a sample as by all rows


class NaiveDrama(PMLClassifier):
    """Minimise |(I - H) U|^2 over confidences U (Eq. 3), then fit one Gaussian SVR per label to U.

    Parameters
    ----------
    k : the number of neighbours in the graph H.
    graph : "released" (non-negative least squares on unit-length rows, normalised afterwards) or
        "paper" (Eq. 2: weights that sum to 1, on the rows as given).
    constraint : the linear form of Eq. 3's first constraint. A row's "candidates", or "all" of its
        labels, sum to at least 1. "auto" takes "all" when the first would spread 1 so thinly that
        a candidate's share is within the SVR's tolerance of zero.
    delta1, delta2 : candidates are at least -delta1, other labels at most -delta2.
    C, gamma, epsilon : as in scikit-learn's SVR.
    solver : "fast", or "cvxopt" for Eq. 3 as a literal quadratic program.
    tol, max_iter : the fast solver's last step (root mean square), and its cap.
    approximate, n_landmarks : whether to use a neighbour index and a low-rank kernel; its rank.
    random_state : seeds the choice of landmarks.

    Attributes
    ----------
    confidences_ : U. Positive cells are the candidates that the method believes.
    constraint_ : the form used. objective_ : the value of Eq. 3.
    """

    citation = (
        "Wang, Liu, Zhao, Zhang, Hu & Chen. "
        "Discriminative and Correlative Partial Multi-Label Learning. IJCAI 2019."
    )
    allowed: ClassVar[dict[str, Allowed]] = {
        "k": whole(1),
        "graph": one_of("released", "paper"),
        "constraint": one_of("auto", "candidates", "all"),
        "delta1": NON_NEGATIVE,
        "delta2": NON_NEGATIVE,
        "C": POSITIVE,
        "gamma": GAMMA,
        "epsilon": NON_NEGATIVE,
        "solver": one_of("fast", "cvxopt"),
        "tol": POSITIVE,
        "max_iter": whole(1),
        "approximate": APPROXIMATE,
        "n_landmarks": whole(1),
    }

    def __init__(
        self,
        *,
        k: int = 10,
        graph: str = "released",
        constraint: str = "auto",
        delta1: float = 0.01,
        delta2: float = 0.5,
        C: float = 1.0,
        gamma: str | float = "scale",
        epsilon: float = 0.1,
        solver: str = "fast",
        tol: float = 1e-6,
        max_iter: int = 20_000,
        approximate: str | bool = "auto",
        n_landmarks: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.k = k
        self.graph = graph
        self.constraint = constraint
        self.delta1 = delta1
        self.delta2 = delta2
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        X = by_density(X)
        self._disambiguate(X, candidates)
        self._regress(X)

    def _disambiguate(self, X: Matrix, candidates: Array) -> None:
        self.constraint_ = self.constraint
        if self.constraint == "auto":
            too_thin = candidates.sum(axis=1).mean() * self.epsilon > 1
            self.constraint_ = "all" if too_thin else "candidates"
        released = self.graph == "released"
        indexed = uses_index(self.approximate, X.shape[0])
        H = neighbour_graph(
            normalize(X) if released else X, self.k, indexed, on_simplex=not released
        )
        problem = (H, candidates, self.delta1, self.delta2, self.constraint_ == "all")
        if self.solver == "cvxopt":
            U = literal.label_manifold(*problem)
        else:
            settings = (*problem, self.tol, self.max_iter)
            U = shared("label manifold", settings, lambda: solve_label_manifold(*settings))
        self.confidences_ = U
        self.objective_ = float(np.square(U - H @ U).sum())

    def _regress(self, X: Matrix) -> Array:
        """Fit the SVRs and return their outputs on the training rows."""
        low_rank = uses_low_rank(self.approximate, X.shape[0])
        settings: dict[str, Any] = {
            "C": self.C,
            "gamma": resolve_gamma(self.gamma, X),
            "epsilon": self.epsilon,
            "n_landmarks": self.n_landmarks if low_rank else None,
            "random_state": self.random_state if low_rank else None,
        }
        fitted: tuple[Machines, Array] = shared(
            "confidence regressors",
            (X, self.confidences_, settings),
            lambda: fit_machines(X, self.confidences_, **settings),
        )
        self.machines_, outputs = fitted
        return outputs

    def _scores(self, X: Matrix) -> Array:
        return machine_outputs(self.machines_, X)


class Drama(NaiveDrama):
    """Minimise Eq. 3 for confidences U, then |F(X) - U|^2 by SVRs and boosted trees.

    Each tree sees the features and the running prediction, which is how labels inform each other.
    A leaf holds its rows' mean residual, so the paper's line search (Eq. 8) always gives 1.

    Parameters
    ----------
    n_rounds, max_depth : the number of trees, and their depth.
    min_leaf_share : the least share of the rows in a leaf. The released code has depth 5 and 0.

    The others are those of NaiveDrama. Unless `approximate` is False, the trees are grown on a
    sample of at most 20,000 rows.
    """

    allowed: ClassVar[dict[str, Allowed]] = {
        **NaiveDrama.allowed,
        "n_rounds": whole(0),
        "max_depth": whole(1),
        "min_leaf_share": SHARE,
    }

    def __init__(
        self,
        *,
        k: int = 10,
        graph: str = "released",
        constraint: str = "auto",
        delta1: float = 0.01,
        delta2: float = 0.5,
        C: float = 1.0,
        gamma: str | float = "scale",
        epsilon: float = 0.1,
        n_rounds: int = 10,
        max_depth: int = 3,
        min_leaf_share: float = 0.1,
        solver: str = "fast",
        tol: float = 1e-6,
        max_iter: int = 20_000,
        approximate: str | bool = "auto",
        n_landmarks: int = 1000,
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            k=k,
            graph=graph,
            constraint=constraint,
            delta1=delta1,
            delta2=delta2,
            C=C,
            gamma=gamma,
            epsilon=epsilon,
            solver=solver,
            tol=tol,
            max_iter=max_iter,
            approximate=approximate,
            n_landmarks=n_landmarks,
            random_state=random_state,
        )
        self.n_rounds = n_rounds
        self.max_depth = max_depth
        self.min_leaf_share = min_leaf_share

    def _fit(self, X: Matrix, candidates: Array) -> None:
        X = by_density(X)
        self._disambiguate(X, candidates)
        running = self._regress(X)
        targets = self.confidences_
        if self.approximate and X.shape[0] > _TREE_ROWS:
            sample = check_random_state(self.random_state).permutation(X.shape[0])[:_TREE_ROWS]
            X, running, targets = X[sample], running[sample], targets[sample]
        feature_columns = shared("sorted columns", (X,), lambda: sort_columns(X))
        min_leaf = max(1, math.ceil(self.min_leaf_share * X.shape[0]))
        self.trees_ = []
        for _ in range(self.n_rounds):
            blocks, columns = [X, running], [feature_columns, sort_columns(running)]
            tree = grow_tree(blocks, columns, targets - running, self.max_depth, min_leaf)
            self.trees_.append(tree)
            running = running + apply_tree(tree, blocks)

    def _scores(self, X: Matrix) -> Array:
        running = super()._scores(X)
        for tree in self.trees_:
            running = running + apply_tree(tree, [X, running])
        return running
