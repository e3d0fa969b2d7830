import numpy as np
import pytest

from pml_bench import ConfigError, Dataset
from pml_bench.datasets import prepare

Y = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0], [0, 1, 1, 1], [1, 0, 0, 0]])
DATA = Dataset("d", np.arange(5.0)[:, None], Y, np.ones_like(Y), list("abcd"))


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({"most_frequent": 1}, "d"),
        ({"most_frequent": 3}, "abd"),  # a, b and c tie: the earlier win
        ({"most_frequent": 9}, "abcd"),
        ({"first": 2}, "ab"),
        ({"named": ["d", "b"]}, "bd"),
    ],
)
def test_kept_labels_stay_in_the_files_order(rule, kept):
    data = prepare(DATA, **rule)
    assert data.label_names == list(kept)
    np.testing.assert_array_equal(data.Y, Y[:, ["abcd".index(name) for name in kept]])


def test_rows_left_without_a_label_are_dropped_everywhere():
    data = prepare(DATA, named=["c"], drop_unlabelled=True)
    assert data.X.tolist() == [[2], [3]]
    assert data.Y.tolist() == data.candidates.tolist() == [[1], [1]]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"first": 0}, "at least 1"),
        ({"named": ["A"]}, "Did you mean 'a'"),
        ({"first": 1, "most_frequent": 1}, "one rule"),
    ],
)
def test_wrong_rules(rule, cause):
    with pytest.raises(ConfigError, match=cause):
        prepare(DATA, **rule)
