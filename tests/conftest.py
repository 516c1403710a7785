import gc
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from recommender_core.study import load_study
from tests.support.commands import status_of
from tests.support.data_sets import DATA, MISSING

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# With every library loaded, collecting at Python's default rate takes a sixth of the time.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip(MISSING)
    return DATA


@pytest.fixture(scope="session")
def courses():
    return load_study(ROOT / "studies" / "courses")


@pytest.fixture(scope="session")
def jokes():
    return load_study(ROOT / "studies" / "jokes")


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def recstudy(capsys):
    """Run the command line in this process."""

    def run(*arguments, draw=False):
        capsys.readouterr()
        return Result(status_of(*arguments, draw=draw), *capsys.readouterr())

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in ("browser", "production", "server"):
            item.add_marker(pytest.mark.outside)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails in CI: {report.longrepr}"
    return report
