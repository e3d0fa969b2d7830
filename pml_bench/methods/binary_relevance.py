"""Binary relevance: one SVM per label, with every candidate taken as true."""

from typing import ClassVar

import numpy as np

from pml_bench.core.arrays import Array, Matrix
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.cuts import top_labels
from pml_bench.methods.gaussian_machines import fit_machines, machine_outputs
from pml_bench.methods.kernels import GAMMA, resolve_gamma, uses_low_rank
from pml_bench.methods.neighbours import APPROXIMATE
from pml_bench.methods.parameters import FLAG, POSITIVE, Allowed, one_of, whole
from pml_bench.solvers.linear_svm import LinearSvms
from pml_bench.solvers.rows import by_density


class BinaryRelevance(PMLClassifier):
    """Minimise |w|^2 / 2 + C sum(hinge loss) for each label on its own.

    Parameters
    ----------
    kernel : "gaussian" (also "rbf") or "linear".
    C : the weight of the loss.
    gamma : the Gaussian's width, as in scikit-learn's SVC.
    at_least_one : predict the best label when no score is positive.
    approximate, n_landmarks : whether the Gaussian kernel is low-rank, and its rank.
    tol, max_iter : the linear solver's relative duality gap, and its cap.
    random_state : seeds the choice of landmarks.
    """

    citation = "Zhang & Zhou. A Review on Multi-Label Learning Algorithms. IEEE TKDE, 2014."
    allowed: ClassVar[dict[str, Allowed]] = {
        "kernel": one_of("gaussian", "rbf", "linear"),
        "C": POSITIVE,
        "gamma": GAMMA,
        "at_least_one": FLAG,
        "approximate": APPROXIMATE,
        "n_landmarks": whole(1),
        "tol": POSITIVE,
        "max_iter": whole(1),
    }

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        C: float = 1.0,
        gamma: str | float = "scale",
        at_least_one: bool = False,
        approximate: str | bool = "auto",
        n_landmarks: int = 1000,
        tol: float = 1e-4,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.at_least_one = at_least_one
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        X = by_density(X)
        self.always_on_ = candidates.all(axis=0)
        if self.kernel == "linear":
            svms = LinearSvms(X, self.C, self.tol, self.max_iter)
            self.coef_, self.intercept_ = svms.classify_columns(candidates)
            return
        self.machines_, _ = fit_machines(
            X,
            candidates,
            C=self.C,
            gamma=resolve_gamma(self.gamma, X),
            epsilon=None,
            n_landmarks=self.n_landmarks if uses_low_rank(self.approximate, X.shape[0]) else None,
            random_state=self.random_state,
        )

    def _scores(self, X: Matrix) -> Array:
        if self.kernel == "linear":
            scores = X @ self.coef_.T + self.intercept_
        else:
            scores = machine_outputs(self.machines_, X)
        # A label without a single negative row ranks first.
        ceiling = scores[:, ~self.always_on_].max(axis=1, keepdims=True, initial=0.0) + 1
        return np.where(self.always_on_, ceiling, scores)

    def _decide(self, scores: Array) -> Array:
        return (scores > 0) | top_labels(scores, int(self.at_least_one))


class BSVM(BinaryRelevance):
    """Minimise |w|^2 / 2 + C sum(hinge loss) per label; by default linear, and never empty.

    The parameters are those of BinaryRelevance. `at_least_one` is Boutell's T-criterion.
    """

    citation = (
        "Boutell, Luo, Shen & Brown. Learning multi-label scene classification. "
        "Pattern Recognition, 2004."
    )

    def __init__(
        self,
        *,
        kernel: str = "linear",
        C: float = 1.0,
        gamma: str | float = "scale",
        at_least_one: bool = True,
        approximate: str | bool = "auto",
        n_landmarks: int = 1000,
        tol: float = 1e-4,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            kernel=kernel,
            C=C,
            gamma=gamma,
            at_least_one=at_least_one,
            approximate=approximate,
            n_landmarks=n_landmarks,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
        )
