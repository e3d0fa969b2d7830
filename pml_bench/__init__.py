"""Partial multi-label learning: methods, benchmarks and tag cleaning."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `pml-bench --help` imports no numerical library.
_HOMES = {
    "ConfigError": "pml_bench.core.errors",
    "DataError": "pml_bench.core.errors",
    "Notice": "pml_bench.core.errors",
    "TooLargeError": "pml_bench.core.errors",
    "Dataset": "pml_bench.datasets",
    "load": "pml_bench.datasets",
    "PMLClassifier": "pml_bench.methods.base",
    "make_method": "pml_bench.methods.registry",
    "run": "pml_bench.api",
    "dry_run": "pml_bench.api",
    "clean": "pml_bench.apply",
    "fit": "pml_bench.apply",
    "predict": "pml_bench.apply",
    "Cleaning": "pml_bench.apply",
    "Model": "pml_bench.apply",
    "Results": "pml_bench.store.folder",
    "read_results": "pml_bench.store.folder",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pml_bench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
