"""The small files in cases/, each with its right answer or the cause that its error must name."""

import json
from pathlib import Path

import numpy as np
import pytest

from pml_bench import DataError, load
from pml_bench.core.arrays import dense

pytestmark = pytest.mark.filterwarnings("ignore::pml_bench.Notice")

FOLDER = Path(__file__).with_name("cases")
CASES = {case["file"]: case for case in json.loads((FOLDER / "expected.json").read_bytes())}


@pytest.mark.parametrize("file", [file for file, case in CASES.items() if "X" in case])
def test_file_gives_its_matrices(file):
    case = CASES[file]
    data = load(FOLDER / file, **case.get("options", {}))
    np.testing.assert_array_equal(dense(data.X), np.array(case["X"], float))
    assert data.Y.tolist() == case["Y"]
    assert data.label_names == case.get("label_names", data.label_names)
    assert (None if data.candidates is None else data.candidates.tolist()) == case.get("candidates")


@pytest.mark.parametrize("file", [file for file, case in CASES.items() if "error" in case])
def test_error_names_the_file_and_the_cause(file):
    with pytest.raises(DataError, match=file) as raised:
        load(FOLDER / file)
    message = str(raised.value).replace(str(FOLDER / Path(file).stem), "")
    assert [word for word in CASES[file]["message_has"] if word not in message] == []
