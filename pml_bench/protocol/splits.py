"""Training and test rows. They depend on the seed, the number of rows and the repeat alone."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pml_bench.core.arrays import Array
from pml_bench.core.errors import ConfigError
from pml_bench.core.seeds import derive_seed

SplitKind = Literal["holdout", "kfold", "transductive"]


@dataclass(frozen=True)
class Split:
    """The recipe for one split. The folds of a repeat share its shuffle and its noise."""

    kind: SplitKind
    seed: int
    repeat: int = 0
    fold: int = 0
    folds: int = 1
    test_size: float = 0.0

    @property
    def number(self) -> int:
        """The `split` column of runs.csv, from 0."""
        return self.repeat * self.folds + self.fold

    def rows(self, n_rows: int) -> tuple[Array, Array]:
        """Return the training rows, shuffled, and the test rows, in order."""
        if self.kind == "transductive":
            return np.arange(n_rows), np.arange(n_rows)
        order = _shuffle(n_rows, derive_seed(self.seed, "split", n_rows, self.repeat))
        if self.kind == "holdout":
            return _hold_out(order, self.test_size)
        if self.folds > n_rows:
            raise ConfigError(f"{n_rows} rows are too few for {self.folds} folds.")
        in_fold = np.arange(n_rows) % self.folds == self.fold
        return order[~in_fold], np.sort(order[in_fold])

    def validation_rows(self, n_training: int, size: float, repeat: int) -> tuple[Array, Array]:
        """Split the training rows again, for tuning. Returns positions among those rows."""
        seed = derive_seed(self.seed, "validation", n_training, self.number, repeat)
        return _hold_out(_shuffle(n_training, seed), size)


def make_splits(
    kind: SplitKind, seed: int, *, repeats: int = 1, folds: int = 10, test_size: float = 0.2
) -> list[Split]:
    """List an experiment's splits in order. More repeats leave the earlier ones as they are."""
    if kind == "kfold":
        return [Split(kind, seed, r, fold, folds) for r in range(repeats) for fold in range(folds)]
    test_size = test_size if kind == "holdout" else 0.0
    return [Split(kind, seed, repeat, test_size=test_size) for repeat in range(repeats)]


def round_up(value: float) -> int:
    """Return the ceiling, deaf to rounding error: 0.07 of 100 rows is 7, not 8."""
    return math.ceil(round(value, 9))


def _shuffle(n_rows: int, seed: int) -> Array:
    # NumPy may change how it permutes between releases; its uniform numbers are the raw stream.
    return np.argsort(np.random.default_rng(seed).random(n_rows), kind="stable")


def _hold_out(order: Array, size: float) -> tuple[Array, Array]:
    held = max(1, round_up(size * len(order)))
    if held >= len(order):
        raise ConfigError(f"Holding out {size:g} of {len(order)} rows leaves none to train on.")
    return order[held:], np.sort(order[:held])
