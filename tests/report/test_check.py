import json

import pandas as pd
import pytest
from click.testing import CliRunner

from pml_bench.cli import main
from tests.report.builders import around, build

CELLS = {(d, level, m): around(0.6) for d in ("d", "e") for level in (2, 3) for m in ("a", "b")}
METRICS = ("micro_f1", "coverage")


@pytest.fixture
def check(tmp_path):
    reference = build(tmp_path / "reference", CELLS, METRICS)

    def run(folder, *options):
        result = CliRunner().invoke(
            main, ["check", str(folder), "--against", str(reference), *options]
        )
        return result.exit_code, result.output

    return run


def as_slice(folder, **only):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"only": only}))
    return folder


def test_a_move_within_the_tolerance_passes(tmp_path, check):
    folder = build(tmp_path / "fresh", CELLS | {("d", 2, "a"): around(0.605)}, METRICS)
    status, output = check(folder)
    assert status == 0
    assert "all 16 figures" in output
    assert "largest difference 0.005" in output
    assert check(folder, "--tolerance", "0.004")[0] == 1


@pytest.mark.parametrize(
    ("file", "column", "change"), [("runs.csv", "micro_f1", 0.06), ("summary.csv", "mean", 0.02)]
)
def test_a_figure_changed_in_either_file_is_named(tmp_path, check, file, column, change):
    path = build(tmp_path / "fresh", CELLS, METRICS) / file
    table = pd.read_csv(path)
    table.loc[0, column] += change
    table.to_csv(path, index=False)
    status, output = check(path.parent)
    assert status == 1
    assert output.splitlines()[:-1] == ["Drifted: d 2 a micro_f1: 0.6200, was 0.6000 (+0.0200)"]


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({("e", 3, "b"): []}, "e 3 b: no figure"),
        ({("e", 3, "b"): [0.6, 0.6]}, "e 3 b: 2 runs against 3"),
        ({("e", 3, "b"): ["failed"] * 3}, "e 3 b: no figure (failed: failed for a reason)"),
        ({("e", 3, "b"): [{"micro_f1": 0.6}] * 3}, "e 3 b coverage: no figure"),
        ({("e", 3, "new"): around(0.6)}, "e 3 new: no figure in "),
    ],
)
def test_a_missing_cell_fails(tmp_path, check, change, line):
    status, output = check(build(tmp_path / "fresh", CELLS | change, METRICS))
    assert status == 1
    assert output.startswith(f"Missing: {line}")
    assert output.count("Missing") == 1


def test_a_slice_answers_for_what_it_asked_for_and_no_less(tmp_path, check):
    folder = build(tmp_path / "fresh", {("d", 2, "a"): around(0.6)}, METRICS)
    assert check(folder)[0] == 1
    assert check(as_slice(folder, dataset=["d"], candidates=["2"], method=["a"]))[0] == 0
    status, output = check(as_slice(folder, dataset=["d"], method=["a"]))
    assert (status, output.splitlines()[0]) == (1, "Missing: d 3 a: no figure")


@pytest.mark.parametrize(("first_split", "status"), [(0.59, 0), (0.6, 1)])
def test_a_slice_with_fewer_repeats_is_held_to_the_same_splits(
    tmp_path, check, first_split, status
):
    folder = build(tmp_path / "fresh", {("d", 2, "a"): [first_split]}, METRICS)
    assert check(as_slice(folder, dataset=["d"], candidates=["2"], method=["a"]))[0] == status


def test_a_failure_names_what_changed_in_the_set_up(tmp_path, check):
    cells = CELLS | {("d", 2, "a"): around(0.7)}
    folder = build(tmp_path / "fresh", cells, METRICS, methods={"a": {"params": {"k": 5}}}, seed=1)
    output = check(folder)[1]
    assert "Changed: config seed is 1, was 0" in output
    assert "Changed: a params k is 5, was None" in output


def test_bad_input_is_not_drift(tmp_path, check):
    assert check(tmp_path / "nowhere")[0] == 2
    assert check(tmp_path / "reference", "--tolerance", "nan")[0] == 2
