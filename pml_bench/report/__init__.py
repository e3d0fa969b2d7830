"""Tables, tests, plots and comparisons from a results folder. Nothing is fitted."""

from pml_bench.report.formats.terminal import terminal_tables
from pml_bench.report.write import write_report

__all__ = ["terminal_tables", "write_report"]
