import numpy as np
import pytest

from pml_bench.core.errors import ConfigError
from pml_bench.protocol.splits import make_splits


@pytest.mark.parametrize(("rows", "size", "held"), [(593, 0.2, 119), (100, 0.07, 7), (2, 0.01, 1)])
def test_a_holdout_parts_the_rows(rows, size, held):
    train, test = make_splits("holdout", 0, test_size=size)[0].rows(rows)
    assert len(test) == held
    assert sorted([*train, *test]) == list(range(rows))


def test_each_row_is_tested_once_in_each_repeat_of_a_kfold():
    splits = make_splits("kfold", 0, folds=4, repeats=2)
    assert [split.number for split in splits] == list(range(8))
    parts = [split.rows(23) for split in splits]
    assert all(sorted([*train, *test]) == list(range(23)) for train, test in parts)
    assert {len(test) for _, test in parts} == {5, 6}
    first, second = (np.concatenate([test for _, test in half]) for half in (parts[:4], parts[4:]))
    assert sorted(first) == sorted(second) == list(range(23))
    assert (first != second).any()


def test_a_transductive_split_scores_its_training_rows():
    train, test = make_splits("transductive", 0)[0].rows(5)
    assert [*train] == [*test] == [0, 1, 2, 3, 4]


def test_more_repeats_leave_the_earlier_splits_alone():
    assert make_splits("holdout", 3, repeats=5)[:2] == make_splits("holdout", 3, repeats=2)


def test_seeds_and_repeats_give_different_rows():
    splits = [*make_splits("holdout", 0, repeats=2), *make_splits("holdout", 1, repeats=2)]
    assert len({tuple(split.rows(100)[1]) for split in splits}) == 4


def test_the_splits_of_this_protocol_version_never_change():
    assert make_splits("holdout", 0)[0].rows(20)[1].tolist() == [2, 9, 16, 17]


def test_validation_rows_part_the_training_rows():
    inner, validation = make_splits("holdout", 0)[0].validation_rows(80, 0.25, repeat=0)
    assert len(validation) == 20
    assert sorted([*inner, *validation]) == list(range(80))


def test_too_few_rows_are_refused():
    with pytest.raises(ConfigError, match="too few for 10 folds"):
        make_splits("kfold", 0)[0].rows(9)
    with pytest.raises(ConfigError, match="none to train on"):
        make_splits("holdout", 0, test_size=0.9)[0].rows(5)
