"""The figures that `datasets info` shows."""

import numpy as np
from scipy import sparse

from pml_bench.datasets.dataset import Dataset

#: A label on fewer rows than this is rare.
RARE_BELOW = 10
_MOST_NAMES_SHOWN = 8


def describe(data: Dataset) -> dict[str, str]:
    """Return a dataset's main facts, by title."""
    (rows, features), is_sparse = data.X.shape, sparse.issparse(data.X)
    values = data.X.data if is_sparse else data.X
    missing, per_row = int(np.isnan(values).sum()), data.Y.sum(axis=1)
    density = (np.count_nonzero(values) - missing) / (rows * features)
    counts = data.Y.sum(axis=0)
    rare = [label for label in np.argsort(counts, kind="stable") if counts[label] < RARE_BELOW]
    listed = ", ".join(f"{data.label_names[at]} ({counts[at]})" for at in rare[:_MOST_NAMES_SHOWN])
    listed += ", ..." if len(rare) > _MOST_NAMES_SHOWN else ""
    facts = {
        "rows": str(rows),
        "features": f"{features} ({'sparse' if is_sparse else 'dense'}, {density:.1%} non-zero)",
        "missing values": str(missing),
        "labels": str(len(counts)),
        "cardinality": f"{per_row.mean():.3f} labels a row, at most {per_row.max()}",
        "empty rows": f"{(per_row == 0).sum()} without a label",
        "rare labels": f"{len(rare)} on fewer than {RARE_BELOW} rows: {listed}" if rare else "0",
    }
    if data.candidates is not None:
        false_share = 1 - data.Y.sum() / max(data.candidates.sum(), 1)
        facts["candidates"] = f"{data.candidates.sum() / rows:.3f} a row, {false_share:.1%} false"
    return facts
