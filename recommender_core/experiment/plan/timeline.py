"""A plan's steps in the order in which a person meets them."""

from collections.abc import Mapping
from dataclasses import dataclass

from recommender_core.experiment.plan.assignment import Cell
from recommender_core.experiment.plan.counterbalancing import order_factor
from recommender_core.experiment.plan.plan import Block, Plan, Step, When

ASSIGN = "assign"


@dataclass(frozen=True, eq=False)
class PlacedStep:
    """A step, or one repeat of a step in a block. Places are the same for everybody."""

    step: Step
    for_each: tuple[str, ...] = ()
    repeat: int = 0
    """From 1 in a block."""

    @property
    def name(self) -> str:
        return f"{self.step.name}.{self.repeat}" if self.repeat else self.step.name


def step_and_repeat(placed_name: str) -> tuple[str, int]:
    step, _, repeat = placed_name.partition(".")
    return step, int(repeat or 0)


def block_of(plan: Plan, step_name: str) -> str | None:
    """The name of the block that holds this step, or None for a step outside any block.

    Several blocks may repeat for the same factor, so a block goes by its first step's name.
    """
    for part in plan.steps:
        if isinstance(part, Block) and any(step.name == step_name for step in part.steps):
            return part.steps[0].name
    return None


def in_different_repeats(plan: Plan, one: str, other: str) -> bool:
    """Whether two steps, named as in `offer.1` and `offer.2`, are in two repeats of one block."""
    (step, repeat), (other_step, other_repeat) = step_and_repeat(one), step_and_repeat(other)
    return repeat != other_repeat and block_of(plan, step) == block_of(plan, other_step)


def placed_steps(plan: Plan, mode: str) -> list[PlacedStep]:
    """With blocks unrolled, and with the steps of every arm."""
    placed = []
    for part in plan.steps_in(mode):
        if isinstance(part, Block):
            repeats = len(plan.orders[order_factor(part.for_each)]["1"])
            for repeat in range(1, repeats + 1):
                placed += [PlacedStep(step, part.for_each, repeat) for step in part.steps]
        else:
            placed.append(PlacedStep(part))
    return placed


def within_levels(plan: Plan, placed: PlacedStep, cell: Mapping[str, str]) -> Cell:
    """The levels that the person's order gives to this repeat."""
    if not placed.repeat:
        return {}
    order = order_factor(placed.for_each)
    return plan.orders[order][cell[order]][placed.repeat - 1]


def matches(when: When, levels: Mapping[str, str]) -> bool:
    return all(levels.get(factor) in allowed for factor, allowed in when.items())
