"""What `check` would list for a folder, without its trial run with simulated people."""

from typing import NamedTuple

from recommender_core.errors import Objection
from recommender_core.study.loading import inspect_study


class Listed(NamedTuple):
    errors: str
    warnings: str


def listed_for(folder):
    """Return the errors and the warnings as text, one to a line."""
    _, problems, doubts = inspect_study(folder)
    errors, warnings = list(problems), []
    for doubt in doubts:
        (errors if isinstance(doubt, Objection) else warnings).append(doubt)
    return Listed(as_lines(errors), as_lines(warnings))


def as_lines(findings):
    return "\n".join(map(str, findings)).replace("\\", "/")
