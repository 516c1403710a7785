"""Assign the participant to a cell. It shows no page, and all steps before it are untreated.

The step only marks the place. `Procedure` draws the cell when a participant passes it.
"""

import math

from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.prose import (
    joined,
    spelled,
)
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.steps import Activity, StepSettings
from recommender_core.files.settings import Names


class AssignSettings(StepSettings):
    """These are the settings of an `assign` step."""

    strata: Names = ()
    """Cells are balanced within the answers to these single-choice questions, asked earlier."""

    activity = Activity("reach", "assignment")

    def describe(self, n: Narrator) -> Facts:
        t, plan = n.tense, n.plan
        conditions = math.prod(map(len, plan.between.values()))
        orders = math.prod(map(len, plan.orders.values()))
        counts = ((conditions, "conditions"), (orders, "orders of the repeated parts"))
        targets = [f"one of {spelled(count)} {noun}" for count, noun in counts if count > 1]
        if not targets:
            return {}
        balance = f"To keep them balanced, the draw {t.is_} among the least filled at the time"
        if plan.assignment.strata:
            balance += f", separately by {joined(map(plan.labels.measure, plan.assignment.strata))}"
        return {TASK: f"{t.are} assigned at random to {joined(targets)}", "balance": f"{balance}."}


class AssignScreen(Screen[AssignSettings]):
    """An AssignScreen has no pages, so nobody ever stands on it."""

    type = ASSIGN
    settings_model = AssignSettings
    editable_midway = ("strata",)

    @property
    def pages(self) -> int:
        return 0
