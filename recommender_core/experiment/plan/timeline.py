"""Lay out a plan's steps in the order in which a participant meets them.

A step in a block comes several times. Its repeats are named `offer.1`, `offer.2` and so on, and the
participant's assigned order decides which within-subject levels each repeat has. Rounds are repeats
too, but come in the same order for everybody.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from recommender_core.experiment.plan.cells import Cell, order_factor
from recommender_core.experiment.plan.plan import ROUND, Block, Plan, Step, When

ASSIGN = "assign"
"""The step of this type assigns the participant to a cell. It shows no page."""


@dataclass(frozen=True, eq=False)
class PlacedStep:
    """A PlacedStep is a step, or one repeat of a step, at its position in the timeline.

    The timeline is the same for all participants. Each skips the steps that are for other cells.
    """

    step: Step
    block: Block | None = None
    repeat: int = 0
    """The repeats of a block are counted from 1, through all its rounds. Outside one this is 0."""

    @property
    def name(self) -> str:
        """Return the name under which the step's rows are stored, such as `offer` or `offer.2`."""
        return f"{self.step.name}.{self.repeat}" if self.repeat else self.step.name

    @property
    def for_each(self) -> tuple[str, ...]:
        """Return the within factors for which the step's block repeats, if there are any."""
        return self.block.for_each if self.block else ()

    @property
    def for_each_repeat(self) -> int:
        """Return which repeat for those factors this is, from 1, or 0 without any."""
        return _for_each_repeat(self.block, self.repeat)

    @property
    def round(self) -> int:
        """Return the round, or 0 outside rounds. Each `for_each` repeat counts from 1 again."""
        if self.block is None or not self.block.rounds:
            return 0
        return (self.repeat - 1) % self.block.rounds + 1


def _for_each_repeat(block: Block | None, repeat: int) -> int:
    if block is None or not block.for_each:
        return 0
    return (repeat - 1) // (block.rounds or 1) + 1


def for_each_repeats(plan: Plan, block: Block) -> int:
    """Return how often a block runs, with all its rounds. That is once without `for_each`."""
    return math.prod(len(plan.factors[name].levels) for name in block.for_each)


def placed_steps(plan: Plan, mode: str) -> list[PlacedStep]:
    """Return the timeline: the steps of all cells, with each block written out repeat by repeat."""
    placed = []
    for part in plan.steps_in(mode):
        if isinstance(part, Block):
            for repeat in range(1, for_each_repeats(plan, part) * (part.rounds or 1) + 1):
                placed += [PlacedStep(step, part, repeat) for step in part.steps]
        else:
            placed.append(PlacedStep(part))
    return placed


def within_levels(plan: Plan, placed: PlacedStep, cell: Mapping[str, str]) -> Cell:
    """Return the within-subject levels that a participant in `cell` meets at this step."""
    levels: Cell = {}
    if placed.for_each:
        factor = order_factor(placed.for_each)
        levels |= plan.orders[factor][cell[factor]][placed.for_each_repeat - 1]
    if placed.round:
        levels[ROUND] = str(placed.round)
    return levels


def repeats_meant(timeline: list[PlacedStep], name: str, placed: PlacedStep) -> list[PlacedStep]:
    """Return the repeats of the step `name` that `placed` means when it refers to that step.

    Within one block, that is the one in the same round and repeat. In another block for the same
    factors, it is those at the same levels. Otherwise it is all of them.
    """
    meant = [other for other in timeline if other.step.name == name]
    if meant and meant[0].block is placed.block:
        return [other for other in meant if other.repeat == placed.repeat]
    if meant and meant[0].for_each == placed.for_each:
        return [other for other in meant if other.for_each_repeat == placed.for_each_repeat]
    return meant


def step_and_repeat(placed_name: str) -> tuple[str, int]:
    """Split a name such as `offer.2` into the step's name and the repeat, or 0 for no repeat."""
    step, _, repeat = placed_name.partition(".")
    return step, int(repeat or 0)


def block_of(plan: Plan, step_name: str) -> str | None:
    """Return the name of the block that holds this step, or None for a step outside any block.

    Several blocks may repeat for the same factor, so a block goes by its first step's name.
    """
    block = plan.block_with(step_name)
    return block.steps[0].name if block else None


def in_different_repeats(plan: Plan, one: str, other: str) -> bool:
    """Return whether two steps, named as in `offer.1`, lie in two `for_each` repeats of one block.

    The rounds of one such repeat do not count as different, because each builds on the last.
    """
    step, repeat = step_and_repeat(one)
    other_step, other_repeat = step_and_repeat(other)
    block = plan.block_with(step)
    if block is not plan.block_with(other_step):
        return False
    return _for_each_repeat(block, repeat) != _for_each_repeat(block, other_repeat)


def applies_at(when: When, levels: Mapping[str, str]) -> bool:
    """Return whether a step or a passage with this `when` applies at these levels."""
    return all(levels.get(factor) in allowed for factor, allowed in when.items())
