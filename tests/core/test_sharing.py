import time
import warnings

import numpy as np
import pytest

from pml_bench.core.sharing import SharedWork, shared


@pytest.fixture
def spend(monkeypatch):
    """Replace the clocks by one that moves only when a test spends time."""
    now = [0.0]
    for clock in ("perf_counter", "process_time"):
        monkeypatch.setattr(time, clock, lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


def test_a_reused_step_is_billed_once_at_its_first_cost(spend):
    def gram():
        return shared("gram", (), lambda: spend(5))

    def fit():
        shared("solve", (), lambda: (gram(), spend(2)))
        gram()
        spend(1)

    work = SharedWork()
    for _ in range(2):
        with work.active() as bill:
            fit()
        assert (bill.seconds, bill.cpu_seconds) == (8, 8)
    assert time.perf_counter() == 9


def test_steps_are_told_apart_by_content_and_shared_only_when_active():
    calls = []

    def total(array):
        return shared("total", (array,), lambda: calls.append(1) or array.sum())

    with SharedWork().active():
        assert [total(np.ones(3)), total(np.ones(3)), total(np.zeros(3))] == [3, 3, 0]
    assert len(calls) == 2
    total(np.ones(3))
    assert len(calls) == 3


def test_the_least_recently_used_result_goes_first():
    computed = []
    with SharedWork(max_bytes=160).active():
        for name in "abacab":
            shared(name, (), lambda name=name: computed.append(name) or np.zeros(10))
    assert computed == list("abcb")


def test_every_user_of_a_step_hears_its_warnings():
    work = SharedWork()
    for _ in range(2):
        with work.active(), pytest.warns(UserWarning, match="at its cap"):
            shared("solve", (), lambda: warnings.warn("at its cap", stacklevel=1))
