"""Lay out a plan's steps in the order in which a participant meets them.

A step in a block comes several times. Its repeats are named `offer.1`, `offer.2` and so on, and the
participant's assigned order decides which within-subject levels each repeat has.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from recommender_core.experiment.plan.cells import Cell, order_factor
from recommender_core.experiment.plan.plan import Block, Plan, Step, When

ASSIGN = "assign"
"""The step of this type assigns the participant to a cell. It shows no page."""


@dataclass(frozen=True, eq=False)
class PlacedStep:
    """A PlacedStep is a step, or one repeat of a step, at its position in the timeline.

    The timeline is the same for all participants. Each skips the steps that are for other cells.
    """

    step: Step
    for_each: tuple[str, ...] = ()
    """The step's block repeats for these within factors. Outside a block there are none."""
    repeat: int = 0
    """The repeats of a block are counted from 1. Outside a block this is 0."""

    @property
    def name(self) -> str:
        """Return the name under which the step's rows are stored, such as `offer` or `offer.2`."""
        return f"{self.step.name}.{self.repeat}" if self.repeat else self.step.name


def placed_steps(plan: Plan, mode: str) -> list[PlacedStep]:
    """Return the timeline: the steps of all cells, with each block written out repeat by repeat."""
    placed = []
    for part in plan.steps_in(mode):
        if isinstance(part, Block):
            first_order = plan.orders[order_factor(part.for_each)]["1"]
            for repeat in range(1, len(first_order) + 1):
                placed += [PlacedStep(step, part.for_each, repeat) for step in part.steps]
        else:
            placed.append(PlacedStep(part))
    return placed


def within_levels(plan: Plan, placed: PlacedStep, cell: Mapping[str, str]) -> Cell:
    """Return the within-subject levels that a participant in `cell` meets at this step."""
    if not placed.repeat:
        return {}
    factor = order_factor(placed.for_each)
    order = plan.orders[factor][cell[factor]]
    return order[placed.repeat - 1]


def applies_at(when: When, levels: Mapping[str, str]) -> bool:
    """Return whether a step or a passage with this `when` applies at these levels."""
    return all(levels.get(factor) in allowed for factor, allowed in when.items())


def step_and_repeat(placed_name: str) -> tuple[str, int]:
    """Split a name such as `offer.2` into the step's name and the repeat, or 0 for no repeat."""
    step, _, repeat = placed_name.partition(".")
    return step, int(repeat or 0)


def block_of(plan: Plan, step_name: str) -> str | None:
    """Return the name of the block that holds this step, or None for a step outside any block.

    Several blocks may repeat for the same factor, so a block goes by its first step's name.
    """
    for part in plan.steps:
        if isinstance(part, Block) and any(step.name == step_name for step in part.steps):
            return part.steps[0].name
    return None


def in_different_repeats(plan: Plan, one: str, other: str) -> bool:
    """Return whether two steps, named as in `offer.1`, lie in different repeats of one block."""
    step, repeat = step_and_repeat(one)
    other_step, other_repeat = step_and_repeat(other)
    return repeat != other_repeat and block_of(plan, step) == block_of(plan, other_step)
