"""PML-kNN and ML-kNN: count the candidates of a row's neighbours."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from pml_bench.core.arrays import Array, Matrix
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.cuts import top_labels
from pml_bench.methods.neighbours import APPROXIMATE, neighbour_sums, neighbours, uses_index
from pml_bench.methods.parameters import POSITIVE, Allowed, one_of, whole
from pml_bench.solvers.rows import by_density


class _NeighbourVote(PMLClassifier):
    k: int
    approximate: str | bool

    @abstractmethod
    def _scores_from(self, found: Array) -> Array:
        """Score rows whose neighbours are these training rows."""

    def _fit(self, X: Matrix, candidates: Array) -> None:
        self.rows_, self.candidates_ = by_density(X).copy(), candidates
        self.indexed_ = uses_index(self.approximate, X.shape[0])

    def _neighbours(self, queries: Matrix | None) -> Array:
        return neighbours(self.rows_, queries, self.k, self.indexed_)[0]

    def _scores(self, X: Matrix) -> Array:
        return self._scores_from(self._neighbours(X))

    def _training_scores(self, X: Matrix) -> Array:
        return self._scores_from(self._neighbours(None))


class PMLkNN(_NeighbourVote):
    """Minimise the squared error to the k nearest rows' candidates: a score is their mean.

    Parameters
    ----------
    k : the number of neighbours.
    rule : "half" predicts the labels that more than half of them have, "best" the single best.
    approximate : whether neighbours come from an approximate index.
    random_state : unused; the fit is deterministic.
    """

    citation = "The averaging baseline of Wang et al. (DRAMA), IJCAI 2019."
    allowed: ClassVar[dict[str, Allowed]] = {
        "k": whole(1),
        "rule": one_of("half", "best"),
        "approximate": APPROXIMATE,
    }

    def __init__(
        self,
        *,
        k: int = 10,
        rule: str = "half",
        approximate: str | bool = "auto",
        random_state: int | None = None,
    ) -> None:
        self.k = k
        self.rule = rule
        self.approximate = approximate
        self.random_state = random_state

    def _scores_from(self, found: Array) -> Array:
        return neighbour_sums(self.candidates_, found) / max(1, found.shape[1])

    def _decide(self, scores: Array) -> Array:
        return scores > 0.5 if self.rule == "half" else top_labels(scores, 1)


class MLkNN(_NeighbourVote):
    """Maximise each label's posterior, given how many of the k nearest rows carry it.

    Parameters
    ----------
    k : the number of neighbours.
    smoothing : the count added to every cell of the prior and the likelihoods.
    approximate : whether neighbours come from an approximate index.
    random_state : unused; the fit is deterministic.
    """

    citation = (
        "Zhang & Zhou. ML-KNN: A lazy learning approach to multi-label learning. "
        "Pattern Recognition, 2007."
    )
    allowed: ClassVar[dict[str, Allowed]] = {
        "k": whole(1),
        "smoothing": POSITIVE,
        "approximate": APPROXIMATE,
    }

    def __init__(
        self,
        *,
        k: int = 10,
        smoothing: float = 1.0,
        approximate: str | bool = "auto",
        random_state: int | None = None,
    ) -> None:
        self.k = k
        self.smoothing = smoothing
        self.approximate = approximate
        self.random_state = random_state

    def _fit(self, X: Matrix, candidates: Array) -> None:
        super()._fit(X, candidates)
        counts = neighbour_sums(candidates, self._neighbours(None))
        odds = posterior_odds(counts, candidates, min(self.k, len(counts)) + 1, self.smoothing)
        self.posteriors_ = odds / (1 + odds)

    def _scores_from(self, found: Array) -> Array:
        counts = neighbour_sums(self.candidates_, found)
        return np.take_along_axis(self.posteriors_, counts, axis=0)

    def _decide(self, scores: Array) -> Array:
        return scores >= 0.5


def posterior_odds(counts: Array, labels: Array, n_values: int, smoothing: float) -> Array:
    """Return the smoothed odds that a label is on, with a row for each value of its count."""
    q = labels.shape[1]
    cells = counts * q + np.arange(q)

    def joint(among: Array) -> Array:
        table = np.bincount(cells[among], minlength=n_values * q).reshape(n_values, q) + smoothing
        return (smoothing + among.sum(axis=0)) * table / table.sum(axis=0)

    return joint(labels) / joint(~labels)
