"""Keep some of a dataset's labels and rows, as papers do before an experiment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pml_bench.core.arrays import Array
from pml_bench.core.errors import ConfigError, DataError, did_you_mean
from pml_bench.datasets.dataset import Dataset, as_label_matrix


def prepare(
    data: Dataset,
    *,
    most_frequent: int | None = None,
    first: int | None = None,
    named: Sequence[str] | None = None,
    drop_unlabelled: bool = False,
) -> Dataset:
    """Keep the most frequent, the first or the named labels, then drop rows left without one.

    Frequency and "unlabelled" go by Y. Of two labels that are equally frequent, the earlier in
    the file wins. Kept labels stay in the file's order; asking for more than exist keeps all.
    """
    kept = _kept_labels(data, most_frequent, first, named)
    if len(kept) == data.Y.shape[1] and not drop_unlabelled:
        return data
    Y = data.Y[:, kept]
    rows = np.flatnonzero(Y.any(axis=1)) if drop_unlabelled else np.arange(len(Y))
    if not rows.size:
        raise DataError(f"{data.name}: no row has any of the kept labels.")
    given = data.candidates
    return replace(
        data,
        X=data.X if len(rows) == len(Y) else data.X[rows],
        Y=as_label_matrix(Y[rows]),
        candidates=None if given is None else as_label_matrix(given[np.ix_(rows, kept)]),
        label_names=[data.label_names[label] for label in kept],
    )


def _kept_labels(
    data: Dataset, most_frequent: int | None, first: int | None, named: Sequence[str] | None
) -> Array:
    if sum(rule is not None for rule in (most_frequent, first, named)) > 1:
        raise ConfigError("Keep labels by one rule: most_frequent, first or their names.")
    for key, count in (("most_frequent", most_frequent), ("first", first)):
        if count is not None and (not isinstance(count, int | np.integer) or count < 1):
            raise ConfigError(f"{key} must be a whole number of at least 1, not {count!r}.")
    if most_frequent is not None:
        return np.sort(np.argsort(-data.Y.sum(axis=0), kind="stable")[:most_frequent])
    if named is None:
        return np.arange(data.Y.shape[1])[:first]
    names = [named] if isinstance(named, str) else [str(name) for name in named]
    if not names:
        raise ConfigError("The list of labels to keep is empty.")
    for name in names:
        if name not in data.label_names:
            hint = did_you_mean(name, data.label_names)
            raise ConfigError(f"{data.name} has no label {name!r}.{hint}")
    return np.flatnonzero([name in names for name in data.label_names])
