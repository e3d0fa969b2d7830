"""How every iterative solver reports that it ran out of iterations."""

import warnings

from sklearn.exceptions import ConvergenceWarning


def warn_at_cap(solver: str, cap: int) -> None:
    """Say that a solver stopped before it reached its tolerance."""
    warnings.warn(
        f"{solver} stopped at its cap of {cap} iterations before reaching its tolerance. "
        "Scale the features, or raise max_iter or tol.",
        ConvergenceWarning,
        stacklevel=3,
    )
