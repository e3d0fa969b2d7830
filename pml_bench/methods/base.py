"""The estimator that every built-in method extends: it validates once, then calls the hooks."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pml_bench.core.arrays import Array, Matrix, dense
from pml_bench.core.errors import DataError
from pml_bench.methods.parameters import SEED, Allowed, check_parameters

_FEATURE_FORMAT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class PMLClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A multi-label classifier trained on candidate labels.

    A subclass fills in `_fit` and `_scores`, and `_decide` unless labels are cut at zero. The
    hooks get float64 rows, dense or CSR, and a boolean n x q matrix of candidates. Fitted
    attributes are arrays, CSR matrices, numbers, strings, or lists and dicts of these: that is
    what a model file can hold.
    """

    #: Raised whenever the method's figures change, which makes stored runs stale.
    version: ClassVar[int] = 1
    citation: ClassVar[str] = ""
    #: The values that each parameter takes.
    allowed: ClassVar[dict[str, Allowed]] = {}

    @abstractmethod
    def _fit(self, X: Matrix, candidates: Array) -> None:
        """Learn from the rows and their candidates."""

    @abstractmethod
    def _scores(self, X: Matrix) -> Array:
        """Return an n x q array that is higher for more relevant labels."""

    def _training_scores(self, X: Matrix) -> Array:
        """Score the training rows. Neighbour methods leave each row out of its own vote."""
        return self._scores(X)

    def _decide(self, scores: Array) -> Array:
        """Turn scores into a boolean matrix of labels."""
        return scores > 0

    def check_params(self) -> None:
        """Raise ConfigError for a parameter outside its allowed values."""
        check_parameters(self.get_params(deep=False), {"random_state": SEED, **self.allowed})

    def fit(self, X: Matrix, y: Matrix) -> Self:
        """Fit to the rows X and their candidate labels y, an n x q matrix of 0 and 1."""
        self.check_params()
        X, y = validate_data(self, X, y, multi_output=True, **_FEATURE_FORMAT)
        y = dense(y)
        if y.ndim != 2 or not ((y == 0) | (y == 1)).all():
            raise DataError("The candidates must be a rows-by-labels matrix of 0 and 1.")
        candidates = np.ascontiguousarray(y == 1)
        self.classes_ = np.arange(y.shape[1])
        self.label_dtype_ = "<i8" if y.dtype == object else y.dtype.str
        self.seen_labels_: Array = candidates.sum(axis=0) > 0
        self._fit(_canonical(X), candidates)
        return self

    def decision_function(self, X: Matrix) -> Array:
        """Score each label of each row. Labels that were never a candidate rank last.

        Scores are on the method's own scale, so its cut need not be at zero.
        """
        return self._rank_unseen_last(self._scores(self._checked(X)))

    def training_scores(self, X: Matrix) -> Array:
        """Score the very rows given to `fit`, where no row counts as its own neighbour."""
        return self._rank_unseen_last(self._training_scores(self._checked(X)))

    def predict(self, X: Matrix) -> Array:
        """Return an n x q matrix of 0 and 1."""
        return self.labels_from_scores(self.decision_function(X))

    def labels_from_scores(self, scores: Array) -> Array:
        """Cut scores from `decision_function` or `training_scores` as `predict` does."""
        seen = self.seen_labels_
        if seen.any() and not seen.all():
            # Rules that rescale a row's scores must not be stretched by the artificial floor.
            lowest = scores[:, seen].min(axis=1, keepdims=True)
            scores = np.where(seen, scores, np.nextafter(lowest, -np.inf))
        return (self._decide(scores) & seen).astype(self.label_dtype_)

    def _checked(self, X: Matrix) -> Matrix:
        check_is_fitted(self)
        return _canonical(validate_data(self, X, reset=False, **_FEATURE_FORMAT))

    def _rank_unseen_last(self, scores: Array) -> Array:
        floor = scores[:, self.seen_labels_].min(axis=1, keepdims=True, initial=0.0) - 1
        return np.where(self.seen_labels_, scores, floor).astype(np.float64, copy=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.multi_class = False
        tags.target_tags.multi_output = True
        tags.target_tags.two_d_labels = True
        tags.target_tags.single_output = False
        return tags


def _canonical(X: Matrix) -> Matrix:
    """Give sparse rows one class and sorted, unique indices; leave the caller's copy alone."""
    if not sparse.issparse(X):
        return X
    X = sparse.csr_matrix(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
