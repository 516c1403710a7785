"""Assignment to a cell. It shows no page, and what comes before it is untreated."""

from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.screens.contract import Screen
from recommender_core.files.names import Names
from recommender_core.files.settings import Settings


class AssignSettings(Settings):
    strata: Names = ()
    """Single-choice questions, asked earlier, within whose answers cells are balanced."""


class AssignScreen(Screen[AssignSettings]):
    type = ASSIGN
    settings_model = AssignSettings
    cosmetic = ("strata",)

    @property
    def pages(self) -> int:
        return 0

    def describe(self) -> str:
        within = "".join(f", within {name}" for name in self.plan.assignment.strata)
        return f"assignment at random among the least-filled cells{within}"
