"""What `load`, `clean` and `predict` need from a file of any format."""

from abc import ABC, abstractmethod
from pathlib import Path

from pml_bench.core.arrays import Array
from pml_bench.datasets.dataset import Column
from pml_bench.datasets.grid import Grid
from pml_bench.datasets.labels import Labels
from pml_bench.datasets.options import DataOptions


class Document(ABC):
    """A parsed file, or several with the same columns."""

    def __init__(self, paths: list[Path], options: DataOptions) -> None:
        self.paths = paths
        self.options = options
        self.file = " + ".join(map(str, paths))
        self.notices: list[str] = []

    @abstractmethod
    def grid(self, expected: list[Column] | None = None) -> Grid:
        """Return the cells. Formats without types follow a model's `expected` columns."""

    @abstractmethod
    def labels(self, grid: Grid) -> Labels:
        """Return the labels, from where the options or the file say that they are."""

    @abstractmethod
    def write_without(self, removed: Array, grid: Grid, labels: Labels, out: Path) -> None:
        """Write the file again with the labels in the n x q mask `removed` switched off."""

    @abstractmethod
    def check_output(self, out: Path) -> None:
        """Raise ConfigError if `write_without` cannot write a file of this name."""
