"""The estimator: passes of smoothing and calibration, and the predictions made from them."""

from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from pml_bench.core.arrays import Array, Matrix
from pml_bench.methods.base import PMLClassifier
from pml_bench.methods.kernels import draw_landmarks, uses_low_rank
from pml_bench.methods.parameters import FLAG, POSITIVE, Allowed, one_of, whole
from pml_bench.methods.sieve.decisions import MEASURES, best_per_row, fit_thresholds
from pml_bench.methods.sieve.evidence import evidence
from pml_bench.methods.sieve.likelihood import probabilities
from pml_bench.methods.sieve.sifting import NOISE_MODELS, Sifting
from pml_bench.methods.sieve.smoothers import build_bank, choose_recipes, score_rows
from pml_bench.methods.sieve.views import fit_columns, make_views

_SUREST = 1e-12
_BLOCK_CELLS = 2**20
_KERNEL_CELLS = 10**8


class Sieve(PMLClassifier):
    """Maximises the likelihood of the candidates under a model of true labels and of noise.

    Kernel regressions score each training row without seeing it. A calibration turns these scores
    into a distribution over true label sets, and is fitted together with a model of how false
    candidates arise. What the candidates then add becomes the target of the next pass.

    Parameters
    ----------
    measure : what `predict` is best for: micro_f1, macro_f1, example_f1 or hamming_loss.
    labels_per_row : the mean number of true labels of a row, if it is known.
    noise : how false candidates arise: "flips" (at one rate), "label-flips" (at a rate per label),
        "counts" (a number per row), "none", or "auto" to tell from the candidates.
    passes : rounds of smoothing and calibration.
    kernels : "bank", or "gaussian" for a single kernel.
    correlations : whether passes after the first model which labels go together.
    approximate : whether kernels are of low rank; "auto" means above 10,000 rows.
    n_landmarks : that rank; "auto" falls from 4,000 at 25,000 rows to 1,000 at 100,000.
    random_state : draws the landmarks. An exact fit uses no chance.

    Attributes
    ----------
    confidences_ : rows x labels; the chance that a candidate is true, and 0 for other labels.
    noise_rate_ : the estimated share of the candidates that are false.
    label_noise_rates_ : the same for each label.
    noise_model_ : the model used: a value of `noise`, or "ratio" (so many false per true one).
    informative_ : whether the features predict the candidates better than chance.
    """

    citation = "pml-bench (docs/sieve.md)"
    version = 2
    allowed: ClassVar[dict[str, Allowed]] = {
        "measure": one_of(*MEASURES),
        "labels_per_row": POSITIVE | one_of(None),
        "noise": one_of("auto", *NOISE_MODELS, "none"),
        "passes": whole(1),
        "kernels": one_of("bank", "gaussian"),
        "correlations": FLAG,
        "approximate": one_of("auto", True, False),
        "n_landmarks": one_of("auto") | whole(1),
    }

    def __init__(
        self,
        *,
        measure: str = "micro_f1",
        labels_per_row: float | None = None,
        noise: str = "auto",
        passes: int = 3,
        kernels: str = "bank",
        correlations: bool = True,
        approximate: str | bool = "auto",
        n_landmarks: str | int = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.measure = measure
        self.labels_per_row = labels_per_row
        self.noise = noise
        self.passes = passes
        self.kernels = kernels
        self.correlations = correlations
        self.approximate = approximate
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def predict_proba(self, X: Matrix) -> Array:
        """Return the probability that each label is a true one of each row."""
        return expit(self.decision_function(X))

    def _fit(self, X: Matrix, candidates: Array) -> None:
        n = X.shape[0]
        self.columns_ = fit_columns(X, candidates)
        views = make_views(X, self.columns_)
        landmarks = self._draw_landmarks(n) if uses_low_rank(self.approximate, n) else None
        bank = build_bank(views, choose_recipes(views, self.kernels == "gaussian"), landmarks)
        self.anchors_, self.kernel_rates_ = bank.anchors, bank.rates

        # A label that is never a candidate says nothing about the noise, and is never predicted.
        seen = self.seen_labels_
        self.confidences_ = np.zeros(candidates.shape)
        self.thresholds_ = np.full(len(seen), 0.5)
        self.informative_, self.noise_model_ = False, "none"
        if seen.any():
            sifting = Sifting(bank, candidates[:, seen], self.labels_per_row)
            last = sifting.run(self.noise, self.passes, self.correlations)
            result, model = last.fit, last.likelihood.noise
            self.informative_, self.noise_model_ = sifting.informative, model.name
            self.weights_, self.blend_ = last.smoothing.weights, last.smoothing.blend
            self.frequencies_, self.calibration_ = last.frequencies, result.parameters
            self.largest_set_ = model.largest
            self.confidences_[:, seen] = np.clip(result.posterior, 0, 1)
            self.thresholds_[seen] = fit_thresholds(self.measure, result.prior, result.posterior)
        counts = candidates.sum(axis=0)
        false = counts - self.confidences_.sum(axis=0)
        self.label_noise_rates_ = false / np.maximum(counts, 1)
        self.noise_rate_ = float(false.sum() / max(counts.sum(), 1))

    def _draw_landmarks(self, n_rows: int) -> Array:
        affordable = int(np.clip(_KERNEL_CELLS // n_rows, 1000, 4000))
        count = affordable if self.n_landmarks == "auto" else int(self.n_landmarks)
        return draw_landmarks(n_rows, count, self.random_state)

    def _scores(self, X: Matrix) -> Array:
        chances = np.zeros((X.shape[0], len(self.seen_labels_)))
        height = max(1, _BLOCK_CELLS // chances.shape[1])
        for top in range(0, len(chances) if self.seen_labels_.any() else 0, height):
            rows = X[top : top + height]
            views = {k: v for k, v in make_views(rows, self.columns_).items() if k in self.anchors_}
            scores = score_rows(
                views, self.anchors_, self.kernel_rates_, self.weights_, rows.shape[0]
            )
            chances[top : top + height, self.seen_labels_] = probabilities(
                evidence(scores, self.blend_, self.frequencies_),
                self.calibration_,
                self.largest_set_,
            )
        return logit(np.clip(chances, _SUREST, 1 - _SUREST))

    def _rank_unseen_last(self, scores: Array) -> Array:
        return np.where(self.seen_labels_, scores, logit(_SUREST) - 1)

    def _decide(self, scores: Array) -> Array:
        chances = expit(scores) * self.seen_labels_
        return best_per_row(chances) if self.measure == "example_f1" else chances > self.thresholds_
