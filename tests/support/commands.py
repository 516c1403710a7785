"""Run the command line in the tests' own process."""

from contextlib import nullcontext
from unittest.mock import patch

import pytest

from recommender_core.cli import main

_WRITE_FIGURE = "recommender_core.files.reports.writer.ResultsWriter.write_figure"


def status_of(*arguments, draw=False):
    """Run a command, and return its exit status.

    Figures are built, but saved only if `draw` is set, since that takes half of a report's time.
    """
    saving = nullcontext() if draw else patch(_WRITE_FIGURE, return_value=b"")
    with saving, pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code or 0
