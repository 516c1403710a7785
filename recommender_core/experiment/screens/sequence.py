"""A plan's steps as screens and pages, for a pilot or for the experiment."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from recommender_core.experiment.plan.assignment import Cell, cells_of
from recommender_core.experiment.plan.by_level import BY, factors_in, resolved
from recommender_core.experiment.plan.plan import Factor, Plan, Step, flat
from recommender_core.experiment.plan.timeline import (
    ASSIGN,
    PlacedStep,
    matches,
    placed_steps,
    within_levels,
)
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.contract import Screen, StepContext
from recommender_core.experiment.screens.registry import screen_types
from recommender_core.experiment.screens.turn import Page

Found = TypeVar("Found", bound=Screen[Any])


def settings_of(step: Step, factors: Mapping[str, Factor]) -> dict[str, Any]:
    """As declared, and by level where a setting follows the factor of its name."""
    followers = screen_types()[step.type].follows_factor
    return {name: {BY: name} for name in followers if name in factors} | step.settings


def variants_of(step: Step, factors: Mapping[str, Factor]) -> list[Cell]:
    """The combinations of levels for which the step has settings of their own."""
    varied = factors_in(settings_of(step, factors))
    return cells_of(
        {
            name: [level for level in factors[name].levels if level in step.when.get(name, [level])]
            for name in varied
        }
    )


class Sequence:
    def __init__(self, plan: Plan, mode: str) -> None:
        self.plan, self.mode = plan, mode
        self.placed = placed_steps(plan, mode)
        self.steps = list(flat(plan.steps_in(mode)))
        types = [step.type for step in self.steps]
        self.untreated = {step.name for step in self.steps[: types.index(ASSIGN)]}
        factors = {} if mode == PILOT else plan.factors
        self._varied = {s.name: factors_in(settings_of(s, factors)) for s in self.steps}
        self._screens = {
            step.name: {
                tuple(levels.values()): self._built(step, settings_of(step, factors), levels)
                for levels in variants_of(step, factors)
            }
            for step in self.steps
        }
        self._pages = dict(self._paged())

    def _built(self, step: Step, declared: dict[str, Any], levels: Cell) -> Screen[Any]:
        screen = screen_types()[step.type]
        levels_of = {
            setting: tuple(levels[factor] for factor in factors_in(value))
            for setting, value in declared.items()
        }
        settings = screen.settings_model.model_validate(resolved(declared, levels))
        return screen(
            settings, StepContext(self.plan, step.name, step.name in self.untreated, levels_of)
        )

    def _paged(self) -> Iterator[tuple[PlacedStep, list[Page]]]:
        counted: Counter[str] = Counter()
        for placed in self.placed:
            series = screen_types()[placed.step.type].series
            pages = []
            for index in range(max((s.pages for s in self.variants(placed.step)), default=0)):
                if series:
                    counted[series] += 1
                    pages.append(
                        Page(f"{series}_{counted[series]}", placed, index, counted[series])
                    )
                else:
                    name = f"{placed.name}-{index + 1}" if index else placed.name
                    pages.append(Page(name, placed, index, index + 1))
            yield placed, pages

    def screen(self, step: Step, levels: Mapping[str, str]) -> Screen[Any]:
        return self._screens[step.name][tuple(levels[f] for f in self._varied[step.name])]

    def variants(self, step: Step) -> list[Screen[Any]]:
        return list(self._screens[step.name].values())

    @cached_property
    def screens(self) -> list[Screen[Any]]:
        """Every variant of every step."""
        return [screen for step in self.steps for screen in self.variants(step)]

    def first(self, screen_class: type[Found]) -> Found | None:
        """The earliest screen of this class, at the first of its levels."""
        return next((screen for screen in self.screens if isinstance(screen, screen_class)), None)

    def pages_of(self, placed: PlacedStep) -> list[Page]:
        """As many as its longest variant has."""
        return self._pages[placed]

    @cached_property
    def pages(self) -> dict[str, Page]:
        """Those of all arms, in order."""
        return {page.name: page for pages in self._pages.values() for page in pages}

    def levels_at(self, placed: PlacedStep, cell: Mapping[str, str]) -> dict[str, str]:
        return {**cell, **within_levels(self.plan, placed, cell)}

    def met_in(self, cell: Mapping[str, str]) -> Iterator[tuple[PlacedStep, Screen[Any]]]:
        """The way of someone in this cell."""
        for placed in self.placed:
            levels = self.levels_at(placed, cell)
            if matches(placed.step.when, levels):
                yield placed, self.screen(placed.step, levels)

    def asked_in(self, step: Step) -> list[str]:
        asks = (ask for screen in self.variants(step) for ask in screen.asks)
        return list(dict.fromkeys(ask.questionnaire for ask in asks))

    @cached_property
    def questionnaires(self) -> list[str]:
        """In the order in which they are first asked."""
        return list(dict.fromkeys(name for step in self.steps for name in self.asked_in(step)))

    @cached_property
    def asked_again(self) -> frozenset[str]:
        times = Counter(name for placed in self.placed for name in self.asked_in(placed.step))
        return frozenset(name for name, count in times.items() if count > 1)

    @cached_property
    def recommenders(self) -> list[str]:
        """Those that somebody meets."""
        return list(dict.fromkeys(name for s in self.screens for name in s.recommenders))


def sequences_of(plan: Plan) -> list[Sequence]:
    """The experiment's, and the pilot's if the study can have one."""
    return [Sequence(plan, mode) for mode in plan.modes]
