"""What `load`, `clean` and `predict` need from a file of any format."""

from abc import ABC, abstractmethod
from pathlib import Path

from pml_bench.core.arrays import Array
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
    def grid(self) -> Grid:
        """Return the cells."""

    @abstractmethod
    def labels(self, grid: Grid) -> Labels:
        """Return the labels, from where the options or the file say that they are."""

    @abstractmethod
    def write_without(self, removed: Array, grid: Grid, labels: Labels, out: Path) -> None:
        """Write the file again with the labels in the n x q mask `removed` switched off."""

    @abstractmethod
    def can_write(self, out: Path) -> bool:
        """Say whether `write_without` writes the format that this name stands for."""

    def texts(self, grid: Grid, position: int) -> list[str]:
        """Return a column's cells as near to how they are written as the format keeps them."""
        return grid.texts(position)
