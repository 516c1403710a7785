"""Run the command line in the tests' own process."""

from contextlib import nullcontext
from unittest.mock import patch

import matplotlib
import pytest

from recommender_core.cli import main

_BUILD_FIGURE = "recommender_core.analysis.report.document.Document.figure"
_WRITE_FIGURE = "recommender_core.files.reports.writer.ResultsWriter.write_figure"


def treating_figures(figures):
    """Return a context in which a report's figures are "skipped", only "built", or "drawn".

    Drawn figures get a low resolution, which is quicker.
    """
    if figures == "skipped":
        return patch(_BUILD_FIGURE, return_value=b"")
    if figures == "built":
        return patch(_WRITE_FIGURE, return_value=b"")
    return matplotlib.rc_context({"savefig.dpi": 20})


def status_of(*arguments, draw=False):
    """Run a command, and return its exit status.

    Figures are built, but saved only if `draw` is set, since that takes half of a report's time.
    """
    saving = nullcontext() if draw else treating_figures("built")
    with saving, pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code or 0
