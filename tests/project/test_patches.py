"""On another oTree the server stops, rather than run with a change that does nothing."""

import subprocess
import sys

import pytest

from recommender_core.files.project import create_project
from tests.support.server import environment, lend_bytecode


@pytest.mark.outside
@pytest.mark.parametrize(
    ("difference", "message"),
    [
        ("otree.__version__ = '6.1.0'", "oTree 6.1.0 is installed"),
        ("del otree.middleware.PATHS_WITHOUT_LOCK", "no otree.middleware:PATHS_WITHOUT_LOCK"),
        ("del otree.views.abstract.Page.browser_bot_stuff", "Page.browser_bot_stuff"),
    ],
)
def test_a_different_otree_is_refused(tmp_path, difference, message):
    create_project(tmp_path)
    lend_bytecode(tmp_path)
    code = f"import otree.api, otree.main, otree.middleware; {difference}; otree.main.setup()"
    result = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert message in result.stderr and "otree==6.0.15" in result.stderr
