import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hatchling.builders.wheel import WheelBuilder

REPOSITORY = Path(__file__).resolve().parent.parent


def test_a_built_wheel_runs_its_own_config_on_its_own_data(tmp_path):
    (wheel,) = WheelBuilder(str(REPOSITORY)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "PML_BENCH_DATA": ""}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    where = python("-c", "from pml_bench.core.files import shipped; print(shipped('data'))")
    assert Path(where.strip()).is_relative_to(tmp_path.resolve())
    python("-m", "pml_bench", "run", "emotions", "--only", "method=cplst")
    fresh, committed = (
        pd.read_csv(root / "results" / "emotions" / "summary.csv").query("method == 'cplst'")
        for root in (tmp_path, REPOSITORY)
    )
    assert list(fresh["mean"]) == pytest.approx(list(committed["mean"]), abs=0.005)
    assert "cplst" in (tmp_path / "results" / "emotions" / "report.html").read_text(
        encoding="utf-8"
    )
