import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real datasets that the project may not ship."""
    folder = Path(os.environ.get("PML_BENCH_DATA") or REPOSITORY.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the reference datasets are absent: set PML_BENCH_DATA to their folder")
    return folder


@pytest.fixture
def whole_catalogue(reference_data, monkeypatch):
    """Lets those datasets be loaded by name."""
    monkeypatch.setenv("PML_BENCH_DATA", str(reference_data))


@pytest.fixture(autouse=True, scope="session")
def _offline(tmp_path_factory):
    """No test downloads anything or touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PML_BENCH_OFFLINE", "1")
        patch.setenv("PML_BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
