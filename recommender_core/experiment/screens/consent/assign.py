"""Assign the participant to a cell. It shows no page, and all steps before it are untreated.

The step only marks the place. `Procedure` draws the cell when a participant passes it.
"""

from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.steps import StepSettings
from recommender_core.files.settings import Names


class AssignSettings(StepSettings):
    """These are the settings of an `assign` step."""

    strata: Names = ()
    """Cells are balanced within the answers to these single-choice questions, asked earlier."""

    def describe(self, plan: Plan) -> str:
        within = "".join(f", within {name}" for name in plan.assignment.strata)
        return f"assignment at random among the least-filled cells{within}"


class AssignScreen(Screen[AssignSettings]):
    """An AssignScreen has no pages, so nobody ever stands on it."""

    type = ASSIGN
    settings_model = AssignSettings
    editable_midway = ("strata",)

    @property
    def pages(self) -> int:
        return 0
