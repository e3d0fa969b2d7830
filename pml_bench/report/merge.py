"""Join results folders whose runs saw the same rows and the same candidates."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pml_bench.core.errors import ConfigError
from pml_bench.report.study import Study
from pml_bench.store.folder import read_results

_RUN = ["dataset", "candidates", "method", "split"]
_PROTOCOL = ("seed", "split")


def read_study(folders: Sequence[Path]) -> Study:
    """Read one results folder, or merge several. Of a run in two folders, the first is kept."""
    parts = [read_results(folder) for folder in folders]
    if len(parts) == 1:
        return Study.of(parts[0])

    owners: dict[tuple[str, str], tuple[Path, Mapping[str, Any]]] = {}
    manifest = {**parts[0].manifest, "datasets": {}, "methods": {}}
    for folder, part in zip(folders, parts, strict=True):
        protocol = {key: part.manifest["config"].get(key) for key in _PROTOCOL}
        _require_same(owners.setdefault(("", ""), (folder, protocol)), folder, protocol, "protocol")
        for section in ("datasets", "methods"):
            for label, entry in part.manifest[section].items():
                owner = owners.setdefault((section, label), (folder, entry))
                _require_same(owner, folder, entry, f"{section[:-1]} {label!r}")
                manifest[section][label] = entry
    entries = [entry for part in parts for entry in part.manifest["config"].get("methods") or ()]
    manifest["config"] = manifest["config"] | {"methods": entries}
    manifest["name"] = " + ".join(dict.fromkeys(part.manifest["name"] for part in parts))
    manifest["missing_datasets"] = {
        label: reason
        for part in parts
        for label, reason in (part.manifest.get("missing_datasets") or {}).items()
        if label not in manifest["datasets"]
    }

    runs = pd.concat([part.runs for part in parts], ignore_index=True)
    finished_first = runs.sort_values("status", key=lambda status: status != "ok", kind="stable")
    # A later folder may hold metrics of the same run that the first one lacks.
    joined = finished_first.reset_index().groupby(_RUN, as_index=False, sort=False).first()
    metrics = dict.fromkeys(metric for part in parts for metric in part.metrics)
    return Study(joined.sort_values("index").drop(columns="index"), manifest, metrics)


def _require_same(
    owner: tuple[Path, Mapping[str, Any]], folder: Path, entry: Mapping[str, Any], what: str
) -> None:
    first_folder, first = owner
    for key in dict.fromkeys([*first, *entry]):
        if first.get(key) != entry.get(key):
            raise ConfigError(
                f"{first_folder} and {folder} cannot be merged: the {what} differs in {key!r} "
                f"({first.get(key)!r} against {entry.get(key)!r})."
            )
