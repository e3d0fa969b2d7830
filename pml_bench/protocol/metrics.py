"""The eight metrics.

In F1, 0/0 counts as 0. The ranking metrics leave out rows with no or all labels true, and give
tied scores the exact mean over all ways of breaking the ties.
"""

from dataclasses import dataclass

import numpy as np

from pml_bench.core.arrays import Array


@dataclass(frozen=True)
class Metric:
    """How a metric is shown, and whether it judges scores or predicted label sets."""

    title: str
    higher_is_better: bool
    uses_scores: bool


METRICS = {
    "micro_f1": Metric("Micro-F1", higher_is_better=True, uses_scores=False),
    "macro_f1": Metric("Macro-F1", higher_is_better=True, uses_scores=False),
    "example_f1": Metric("Example-F1", higher_is_better=True, uses_scores=False),
    "hamming_loss": Metric("Hamming loss", higher_is_better=False, uses_scores=False),
    "ranking_loss": Metric("Ranking loss", higher_is_better=False, uses_scores=True),
    "one_error": Metric("One-error", higher_is_better=False, uses_scores=True),
    "coverage": Metric("Coverage", higher_is_better=False, uses_scores=True),
    "average_precision": Metric("Average precision", higher_is_better=True, uses_scores=True),
}


def evaluate(truth: Array, predicted: Array, scores: Array) -> dict[str, float]:
    """Return all eight metrics from three n x q arrays."""
    return set_metrics(truth, predicted) | ranking_metrics(truth, scores)


def set_metrics(truth: Array, predicted: Array) -> dict[str, float]:
    """Return the three F1 measures and the Hamming loss."""
    truth, predicted = np.asarray(truth, dtype=bool), np.asarray(predicted, dtype=bool)
    hits = truth & predicted

    def f1(axis: int | None) -> float:
        sizes = truth.sum(axis=axis) + predicted.sum(axis=axis)
        return float(np.mean(2 * hits.sum(axis=axis) / np.maximum(sizes, 1)))

    return {
        "micro_f1": f1(axis=None),
        "macro_f1": f1(axis=0),
        "example_f1": f1(axis=1),
        "hamming_loss": float(np.mean(truth != predicted)),
    }


def ranking_metrics(truth: Array, scores: Array) -> dict[str, float]:
    """Return the four ranking metrics; NaN if no row has both a true and a false label."""
    truth = np.asarray(truth, dtype=bool)
    rows = np.flatnonzero(truth.any(axis=1) & ~truth.all(axis=1))
    names = [name for name, metric in METRICS.items() if metric.uses_scores]
    if len(rows) == 0:
        return dict.fromkeys(names, float("nan"))
    scores = np.asarray(scores, dtype=np.float64)
    # Blocks of rows keep the work arrays in the processor's cache.
    blocks = np.array_split(rows, min(len(rows), 1 + truth.size // 2**16))
    per_row = [_rank_rows(truth[block], scores[block]) for block in blocks]
    return {name: float(np.concatenate([part[name] for part in per_row]).mean()) for name in names}


def _rank_rows(truth: Array, scores: Array) -> dict[str, Array]:
    """Score each row. Every array below has one entry per place in the row's ranking."""
    n_rows, n_labels = truth.shape
    order = np.argsort(-scores, axis=1)
    scores, truth = np.take_along_axis(scores, order, 1), np.take_along_axis(truth, order, 1)
    place = np.arange(n_labels)

    opens_tie = np.ones(truth.shape, dtype=bool)
    opens_tie[:, 1:] = scores[:, 1:] != scores[:, :-1]
    tie = opens_tie.cumsum().reshape(truth.shape) - 1
    starts = np.flatnonzero(opens_tie)
    above = (starts % n_labels)[tie]
    true_above = (truth.cumsum(axis=1) - truth).ravel()[starts][tie]
    tied = np.diff(starts, append=truth.size)[tie]
    true_tied = np.add.reduceat(truth.ravel(), starts, dtype=np.int64)[tie]

    n_true = truth.sum(axis=1)
    false_ahead = (above - true_above) + (tied - true_tied) / 2
    # Where the last of t true labels is expected among g tied ones: t (g + 1) / (t + 1).
    depth = above + true_tied * (tied + 1) / (true_tied + 1)
    # Given a true label at a place, each earlier place of its tie is true with this chance.
    others_true = (true_tied - 1) / np.maximum(tied - 1, 1)
    precision = (true_above + 1 + (place - above) * others_true) / (place + 1)
    chance_true = true_tied / tied
    last_true = n_labels - 1 - truth[:, ::-1].argmax(axis=1)
    return {
        # Halves add up exactly, so the order within a tie cannot move even the last bit.
        "ranking_loss": (truth * false_ahead).sum(axis=1) / (n_true * (n_labels - n_true)),
        "one_error": 1 - chance_true[:, 0],
        "coverage": (depth[np.arange(n_rows), last_true] - 1) / n_labels,
        "average_precision": (chance_true * precision).sum(axis=1) / n_true,
    }
