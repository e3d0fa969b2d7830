"""How false candidates arise: the chance of a row's candidates, given its true labels.

Each model sums that chance over all subsets of the candidates, and returns the log of the sum, the
posterior of each label and of each size, and the gradient in its own parameters. Arrays here are
labels x rows.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, gammaln, logit

from pml_bench.core.arrays import Array
from pml_bench.solvers.set_sums import sum_over_sets

_SPARE_SIZES = 4  # the model must be free to expect larger sets than any that were seen
_TINY = 1e-200


class NoiseModel(ABC):
    """The candidates, and a model's start, prior precision and rough curvature."""

    name: str
    start: Array
    precision: Array
    curvature: Array

    def __init__(self, candidates: Array) -> None:
        self.candidates = np.ascontiguousarray(candidates.T)
        self.n_labels, self.n_rows = self.candidates.shape
        self.sizes = candidates.sum(axis=1)
        self.largest = min(self.n_labels, int(self.sizes.max()) + _SPARE_SIZES)
        # Each row's candidates come first, so that sums over their subsets skip the other labels.
        self._labels = np.argsort(~self.candidates, axis=0, kind="stable")[: self.sizes.max()]
        self._cells = self._labels * self.n_rows + np.arange(self.n_rows)
        self._padding = np.where(self.candidates.ravel()[self._cells], 0, -np.inf)

    @abstractmethod
    def explain(
        self, logits: Array, size_terms: Array, parameters: Array
    ) -> tuple[float, Array, Array, Array]:
        """Return the log of the sum, the posteriors of labels and sizes, and the gradient."""

    def _sum_over_subsets(
        self, logits: Array, size_terms: Array, shift: Array | float = 0.0
    ) -> tuple[float, Array, Array]:
        packed = logits.ravel()[self._cells] + self._padding + shift
        log_sums, marginals, sizes = sum_over_sets(packed, size_terms)
        posterior = np.zeros(logits.shape)
        posterior.ravel()[self._cells] = marginals
        return log_sums.sum(), posterior, sizes


class NoNoise(NoiseModel):
    """Every candidate is true."""

    name = "none"
    start = precision = curvature = np.zeros(0)

    def explain(
        self, logits: Array, size_terms: Array, parameters: Array
    ) -> tuple[float, Array, Array, Array]:
        total = logits[self.candidates].sum() + size_terms[self.sizes].sum()
        sizes = np.arange(self.largest + 1)[:, None] == self.sizes
        return total, self.candidates.astype(float), sizes, parameters


class Flips(NoiseModel):
    """Each false label turns candidate on its own, at its label's rate.

    The parameters are the log-odds of a common rate, then each label's departure from it.
    """

    name = "flips"

    def __init__(self, candidates: Array, rate: float) -> None:
        super().__init__(candidates)
        self._counts = self.candidates.sum(axis=1)
        departures = np.ones(self.n_labels)
        self.start = np.r_[logit(rate), 0 * departures]
        self.precision = np.r_[0.01, 2 * departures]
        self.curvature = np.r_[self.n_labels, departures] * self.n_rows * rate * (1 - rate) / 2

    def explain(
        self, logits: Array, size_terms: Array, parameters: Array
    ) -> tuple[float, Array, Array, Array]:
        rates = expit(np.clip(parameters[0] + parameters[1:], -16, 16))
        per_row = np.broadcast_to(size_terms[:, None], (len(size_terms), self.n_rows))
        # A true label is spared the luck that a false one needs to become a candidate.
        total, posterior, sizes = self._sum_over_subsets(
            logits, per_row, -np.log(rates)[self._labels]
        )
        total += self._counts @ np.log(rates) + (self.n_rows - self._counts) @ np.log1p(-rates)
        n_true = posterior.sum(axis=1)
        gradient = self._counts - n_true - rates * (self.n_rows - n_true)
        return total, posterior, sizes, np.r_[gradient.sum(), gradient]


class Counts(NoiseModel):
    """A row gets some number of false labels, drawn alike from all that are not true.

    It is either topped up to a quota, or gets a number from a free histogram. The parameters are
    the log-odds of the first case, then the histogram's logarithm. There is a quota only if next
    to no row has fewer candidates than the commonest number.
    """

    name = "counts"

    def __init__(self, candidates: Array, rate: float) -> None:
        super().__init__(candidates)
        true, total = np.ogrid[: self.largest + 1, : self.largest + 1]
        self._added, self._possible = np.maximum(total - true, 0), total >= true
        self._log_choices = (
            gammaln(self.n_labels - true + 1)
            - gammaln(self._added + 1)
            - gammaln(self.n_labels - total + 1)
        )
        quota = np.bincount(self.sizes).argmax()
        self._has_quota = bool(quota > 1 and np.mean(self.sizes < quota) < 0.02)
        self._topped_up = total == np.maximum(true, quota)
        expected = rate * (self.n_labels - self.sizes.mean()) / (1 - rate)
        histogram = -np.abs(total[0] - expected) / np.sqrt(1 + expected)
        self.start = np.r_[3.0 * self._has_quota, np.maximum(histogram + 4, -4)]
        self.precision = np.full(len(self.start), 0.02)
        self.curvature = np.full(len(self.start), 0.02 * self.n_rows)

    def explain(
        self, logits: Array, size_terms: Array, parameters: Array
    ) -> tuple[float, Array, Array, Array]:
        # These tables have a row per true size and a column per number of candidates.
        histogram = np.exp(np.clip(parameters[1:], -100, 100))[self._added] * self._possible
        histogram /= histogram.sum(axis=1, keepdims=True)
        share = expit(parameters[0]) * self._has_quota
        chance = share * self._topped_up + (1 - share) * histogram + _TINY
        terms = size_terms[:, None] + np.log(chance) - self._log_choices
        terms[~self._possible] = -np.inf
        total, posterior, sizes = self._sum_over_subsets(logits, terms[:, self.sizes])

        rows = np.array([np.bincount(self.sizes, size, len(sizes)) for size in sizes])
        drawn = rows * (1 - share) * histogram / chance
        surplus = drawn - histogram * drawn.sum(axis=1, keepdims=True)
        by_share = ((1 - share) * self.n_rows - drawn.sum()) * self._has_quota
        by_histogram = np.bincount(self._added.ravel(), surplus.ravel())
        return total, posterior, sizes, np.r_[by_share, by_histogram]
