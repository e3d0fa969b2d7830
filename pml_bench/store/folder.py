"""The three files from which every report is built: runs.csv, summary.csv and manifest.json."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pml_bench.core.errors import DataError
from pml_bench.core.files import atomic_path
from pml_bench.core.spreadsheet import as_text_cell, from_text_cell

FORMAT_VERSION = 1
RUNS, SUMMARY, MANIFEST = "runs.csv", "summary.csv", "manifest.json"
STATUSES = ("ok", "failed", "skipped")

#: The columns that name a cell of a table.
CELL = ["dataset", "candidates", "method"]
_BEFORE_METRICS = [*CELL, "split", "status", "seconds"]
_AFTER_METRICS = ["cpu_seconds", "mean_candidates", "chosen", "message"]
_SUMMARY_COLUMNS = [*CELL, "metric", "mean", "std", "n"]
_TEXT_COLUMNS = {*CELL, "status", "chosen", "message", "metric"}
_COUNT_COLUMNS = {"split", "n"}
_DECIMALS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A row per fit, a row per cell and metric, the manifest, and the metrics' names in order."""

    runs: pd.DataFrame
    summary: pd.DataFrame
    manifest: dict[str, Any]
    metrics: list[str]

    def table(self, metric: str | None = None) -> pd.DataFrame:
        """Return the means of a metric (by default the first), with a column per method."""
        metric = metric or self.metrics[0]
        if metric not in self.metrics:
            raise KeyError(f"{metric!r} is not among these results' metrics: {self.metrics}")
        means = self.summary[self.summary["metric"] == metric].set_index(CELL)["mean"]
        settings = pd.MultiIndex.from_frame(self.runs[CELL[:2]].drop_duplicates())
        methods = pd.Index(self.manifest["methods"], name="method")
        return means.unstack("method").reindex(index=settings, columns=methods)

    def __repr__(self) -> str:
        counts = self.runs["status"].value_counts()
        statuses = ", ".join(f"{count} {status}" for status, count in counts.items())
        return f"<Results of {self.manifest.get('name')!r}: {statuses}>"


def make_results(
    rows: Iterable[Mapping[str, Any]], metrics: Sequence[str], manifest: dict[str, Any]
) -> Results:
    """Build results from a mapping per run, rounded as the files hold them."""
    runs = pd.DataFrame(list(rows), columns=[*_BEFORE_METRICS, *metrics, *_AFTER_METRICS])
    runs[["chosen", "message"]] = runs[["chosen", "message"]].astype(object).fillna("").astype(str)
    decimals = dict.fromkeys(metrics, _DECIMALS)
    decimals |= dict.fromkeys(["seconds", "cpu_seconds", "mean_candidates"], 6)
    runs = runs.astype(dict.fromkeys(decimals, float)).round(decimals)
    return Results(runs, summarize(runs, metrics), manifest, list(metrics))


def summarize(runs: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """Return mean, sample standard deviation and count of each cell's successful runs.

    A cell without a value has no row, and the deviation of a single value is NaN.
    """
    rows = []
    for cell, cell_runs in runs[runs["status"] == "ok"].groupby(CELL, sort=False):
        for metric, values in zip(metrics, cell_runs[list(metrics)].to_numpy(float).T, strict=True):
            values = values[~np.isnan(values)]
            if len(values):
                deviation = values.std(ddof=1) if len(values) > 1 else np.nan
                rows.append((*cell, metric, values.mean(), deviation, len(values)))
    summary = pd.DataFrame(rows, columns=_SUMMARY_COLUMNS)
    return summary.astype({"mean": float, "std": float, "n": int}).round(_DECIMALS)


def write_results(folder: Path, results: Results) -> None:
    """Write the three files. None is replaced until all are on disk."""
    contents = {
        MANIFEST: json.dumps(results.manifest, indent=2, ensure_ascii=False) + "\n",
        RUNS: _as_csv(results.runs, missing=""),
        SUMMARY: _as_csv(results.summary, missing="nan"),
    }
    with ExitStack() as pending:
        for name, text in contents.items():
            pending.enter_context(atomic_path(Path(folder) / name)).write_bytes(text.encode())


def read_results(folder: str | Path) -> Results:
    """Read a results folder. Anything missing or damaged raises DataError."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    runs = _read_csv(folder / RUNS, _BEFORE_METRICS + _AFTER_METRICS)
    unknown = runs.index[~runs["status"].isin(STATUSES)]
    if len(unknown):
        raise DataError(
            f"{folder / RUNS}, line {unknown[0] + 2}: the status must be ok, failed or skipped, "
            f"not {runs['status'][unknown[0]]!r}."
        )
    metrics = [name for name in runs.columns if name not in _BEFORE_METRICS + _AFTER_METRICS]
    if (folder / SUMMARY).exists():
        return Results(runs, _read_csv(folder / SUMMARY, _SUMMARY_COLUMNS), manifest, metrics)
    return Results(runs, summarize(runs, metrics), manifest, metrics)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read a folder's manifest, and check that this release understands its format."""
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise DataError(f"{folder} is not a results folder: {cause}.")
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise DataError(f"{path} is not valid JSON: {error}.") from error
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade pml-bench."
        )
    sections = ("config", "datasets", "methods")
    if version != FORMAT_VERSION or not all(isinstance(manifest.get(s), dict) for s in sections):
        raise DataError(f"{path} is not the manifest of a pml-bench results folder.")
    return manifest


def _as_csv(table: pd.DataFrame, missing: str) -> str:
    guarded = {name: table[name].map(as_text_cell) for name in _TEXT_COLUMNS & set(table.columns)}
    return table.assign(**guarded).to_csv(index=False, na_rep=missing, lineterminator="\n")


def _read_csv(path: Path, required: list[str]) -> pd.DataFrame:
    try:
        # Read as text first: a method may well be labelled "NA" or "007".
        table = pd.read_csv(path, dtype=str, na_filter=False, encoding="utf-8-sig")
    except FileNotFoundError:
        raise DataError(f"{path.parent} is not a results folder: it has no {path.name}.") from None
    except ValueError as error:
        raise DataError(f"{path} cannot be read: {str(error).strip()}") from error
    for name in required:
        if name not in table.columns:
            raise DataError(f"{path} has no column {name!r}.")
    for name in table.columns:
        if name in _TEXT_COLUMNS:
            table[name] = table[name].map(from_text_cell)
        else:
            table[name] = _numbers(table[name].tolist(), name, path)
    return table


def _numbers(cells: list[str], column: str, path: Path) -> np.ndarray:
    is_count = column in _COUNT_COLUMNS
    numbers = np.empty(len(cells), dtype=np.int64 if is_count else np.float64)
    for row, cell in enumerate(cells):
        try:
            numbers[row] = int(cell) if is_count else float(cell or "nan")
        except (ValueError, OverflowError):
            raise DataError(
                f"{path}, line {row + 2}: {column} is not a number: {cell!r}."
            ) from None
    return numbers
