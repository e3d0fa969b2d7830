"""What every reader returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from pml_bench.core.arrays import Array, Matrix

_MOST_WIDE_LABEL_CELLS = 2**22


@dataclass(frozen=True)
class Column:
    """How one column of a file becomes columns of X.

    `values` holds the off and on value of a binary column, the values of a category (a column
    of X each), or the terms of a text (a column of counts each).
    """

    name: str
    kind: Literal["number", "binary", "category", "text"] = "number"
    values: tuple[str, ...] = ()

    @property
    def feature_names(self) -> list[str]:
        if self.kind == "category":
            return [f"{self.name}={value}" for value in self.values]
        if self.kind == "text":
            return [f"{self.name}:{term}" for term in self.values]
        return [self.name]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Rows with features and labels.

    Attributes
    ----------
    X : float64 array or CSR matrix, n x d; NaN is a missing value.
    Y : the file's labels, n x q, 0 or 1.
    candidates : like Y, when the file holds candidate labels beside the true ones; else None.
    text_blocks : (start, stop) ranges of the columns of X that hold raw term counts.
    notices : what was decided while reading, such as leaving out an ID column.
    columns : the columns of the file that X was made from.
    """

    name: str
    X: Matrix
    Y: Array
    candidates: Array | None = None
    label_names: list[str] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    text_blocks: list[tuple[int, int]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)

    def __repr__(self) -> str:
        (rows, features), labels = self.X.shape, self.Y.shape[1]
        given = "" if self.candidates is None else ", with candidates"
        return f"Dataset({self.name!r}: {rows} rows, {features} features, {labels} labels{given})"


def label_dtype(rows: int, labels: int) -> Any:
    """Return int64, in which products such as Y.T @ Y are safe, unless the matrix is huge."""
    return np.int64 if rows * labels <= _MOST_WIDE_LABEL_CELLS else np.int8


def as_label_matrix(matrix: Array) -> Array:
    """Return a 0/1 matrix in the one layout and type that labels of its size have."""
    return np.ascontiguousarray(matrix, dtype=label_dtype(*matrix.shape))


def text_blocks(columns: list[Column]) -> list[tuple[int, int]]:
    """Return the (start, stop) range in X of each text column."""
    blocks, start = [], 0
    for column in columns:
        stop = start + len(column.feature_names)
        if column.kind == "text":
            blocks.append((start, stop))
        start = stop
    return blocks
