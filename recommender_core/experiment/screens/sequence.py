"""Turn a plan's steps into screens and pages, for a pilot or for the experiment."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from recommender_core.experiment.outline import declared_settings, levels_with_own_settings
from recommender_core.experiment.plan.by_level import factors_in, value_at_levels
from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.plan import Plan, Step, all_steps
from recommender_core.experiment.plan.timeline import (
    ASSIGN,
    PlacedStep,
    applies_at,
    placed_steps,
    within_levels,
)
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.screen import Screen, StepContext
from recommender_core.experiment.screens.visit import Page
from recommender_core.experiment.step_types import screen_types

ScreenType = TypeVar("ScreenType", bound=Screen[Any])


class Sequence:
    """A Sequence holds the screens and pages of all arms of a study, in order.

    A step whose settings are given by level has one screen for each combination of those levels.
    These screens are called the step's variants.
    """

    def __init__(self, plan: Plan, mode: str) -> None:
        self.plan = plan
        self.mode = mode
        self.steps = list(all_steps(plan.steps_in(mode)))
        """Each step once, also if a block repeats it."""
        self.placed = placed_steps(plan, mode)
        """The steps as they are met, with one entry for each repeat."""
        types = [step.type for step in self.steps]
        self.untreated = {step.name for step in self.steps[: types.index(ASSIGN)]}
        """The names of the steps that come before assignment."""
        factors = {} if mode == PILOT else plan.factors
        self._varying_factors: dict[str, list[str]] = {}
        self._screens: dict[str, dict[tuple[str, ...], Screen[Any]]] = {}
        for step in self.steps:
            declared = declared_settings(step, factors)
            self._varying_factors[step.name] = list(factors_in(declared))
            self._screens[step.name] = {
                tuple(levels.values()): self._build_screen(step, declared, levels)
                for levels in levels_with_own_settings(step, factors)
            }
        self._pages = self._name_pages()

    def _build_screen(self, step: Step, declared: dict[str, Any], levels: Cell) -> Screen[Any]:
        screen_class = screen_types()[step.type]
        settings = screen_class.settings_model.model_validate(value_at_levels(declared, levels))
        levels_of = {
            setting: tuple(levels[factor] for factor in factors_in(value))
            for setting, value in declared.items()
        }
        place = StepContext(self.plan, step.name, step.name in self.untreated, levels_of)
        return screen_class(settings, place)

    def _name_pages(self) -> dict[PlacedStep, list[Page]]:
        """Give each step its pages, such as `choices`, `choices-2` or, in a series, `ratings_7`."""
        pages: dict[PlacedStep, list[Page]] = {}
        pages_in_series: Counter[str] = Counter()
        for placed in self.placed:
            series = screen_types()[placed.step.type].series
            count = max((screen.pages for screen in self.variants(placed.step)), default=0)
            pages[placed] = []
            for index in range(count):
                if series:
                    pages_in_series[series] += 1
                    number = pages_in_series[series]
                    name = f"{series}_{number}"
                else:
                    number = index + 1
                    name = f"{placed.name}-{number}" if index else placed.name
                pages[placed].append(Page(name, placed, index, number))
        return pages

    def screen(self, step: Step, levels: Mapping[str, str]) -> Screen[Any]:
        """Return the step's screen for someone with these levels."""
        variant = tuple(levels[factor] for factor in self._varying_factors[step.name])
        return self._screens[step.name][variant]

    def variants(self, step: Step) -> list[Screen[Any]]:
        """Return all the screens of one step."""
        return list(self._screens[step.name].values())

    @cached_property
    def screens(self) -> list[Screen[Any]]:
        """Every variant of every step."""
        return [screen for step in self.steps for screen in self.variants(step)]

    def first(self, screen_class: type[ScreenType]) -> ScreenType | None:
        """Return the earliest screen of this class, at the first of its levels."""
        return next((screen for screen in self.screens if isinstance(screen, screen_class)), None)

    def pages_of(self, placed: PlacedStep) -> list[Page]:
        """Return a step's pages. There are as many as its longest variant has."""
        return self._pages[placed]

    @cached_property
    def pages(self) -> dict[str, Page]:
        """The pages of all arms, in order and by name."""
        return {page.name: page for pages in self._pages.values() for page in pages}

    def levels_at(self, placed: PlacedStep, cell: Mapping[str, str]) -> dict[str, str]:
        """Return a cell's levels, with the within levels that its order gives to this repeat."""
        return {**cell, **within_levels(self.plan, placed, cell)}

    def met_in(self, cell: Mapping[str, str]) -> Iterator[tuple[PlacedStep, Screen[Any]]]:
        """Yield each step that someone in this cell meets, with its screen."""
        for placed in self.placed:
            levels = self.levels_at(placed, cell)
            if applies_at(placed.step.when, levels):
                yield placed, self.screen(placed.step, levels)

    def asked_in(self, step: Step) -> list[str]:
        """Return the questionnaires that any variant of the step asks."""
        names = (ask.questionnaire for screen in self.variants(step) for ask in screen.asks)
        return list(dict.fromkeys(names))

    @cached_property
    def questionnaires(self) -> list[str]:
        """The study's questionnaires, in the order in which they are first asked."""
        return list(dict.fromkeys(name for step in self.steps for name in self.asked_in(step)))

    @cached_property
    def asked_again(self) -> frozenset[str]:
        """The questionnaires that are asked in more than one step or repeat."""
        times = Counter(name for placed in self.placed for name in self.asked_in(placed.step))
        return frozenset(name for name, count in times.items() if count > 1)

    @cached_property
    def recommenders(self) -> list[str]:
        """The recommenders whose output somebody sees."""
        return list(dict.fromkeys(name for screen in self.screens for name in screen.recommenders))


def sequences_of(plan: Plan) -> list[Sequence]:
    """Return the experiment's sequence, and the pilot's if the study can have one."""
    return [Sequence(plan, mode) for mode in plan.modes]
