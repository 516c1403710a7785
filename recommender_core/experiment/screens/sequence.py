"""Turn a plan's steps into screens and pages, for a pilot or for the experiment."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.outline import Outline, declared_settings
from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.plan import Plan, Step
from recommender_core.experiment.plan.timeline import PlacedStep, applies_at, for_each_repeats
from recommender_core.experiment.screens.screen import Screen, StepContext
from recommender_core.experiment.screens.visit import Page
from recommender_core.experiment.step_types import screen_types

ScreenType = TypeVar("ScreenType", bound=Screen[Any])


class Sequence:
    """A Sequence holds the screens and pages of all arms of a study, in order.

    A step whose settings are given by level has one screen for each combination of those levels.
    These screens are called the step's variants. All that can be said without screens comes from
    the `Outline`, which also explains the members of the same name.
    """

    def __init__(self, plan: Plan, mode: str) -> None:
        self.plan = plan
        self.mode = mode
        self.outline = Outline(plan, mode)
        self.steps = self.outline.steps
        self.placed = self.outline.placed
        self.untreated = self.outline.untreated
        self._screens = {step.name: self._build_screens(step) for step in self.steps}
        self._pages = self._name_pages()

    def _build_screens(self, step: Step) -> list[Screen[Any]]:
        """Return one screen for each variant of the step's settings."""
        outline, name = self.outline, step.name
        declared = declared_settings(step, outline.factors)
        screens = []
        for settings, cell in zip(
            outline.variants[name], outline.variant_levels[name], strict=True
        ):
            levels_of = {
                setting: tuple(cell[factor] for factor in factors_in(value))
                for setting, value in declared.items()
            }
            place = StepContext(self.plan, name, name in self.untreated, levels_of)
            screens.append(screen_types()[step.type](settings, place))
        return screens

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
        return self._screens[step.name][self.outline.variant_index(step, levels)]

    def variants(self, step: Step) -> list[Screen[Any]]:
        """Return all the screens of one step."""
        return list(self._screens[step.name])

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

    def met_in(self, cell: Mapping[str, str]) -> Iterator[tuple[PlacedStep, Screen[Any]]]:
        """Yield each step that someone in this cell meets, with its screen."""
        for placed, index in self.outline.variants_met_in(cell):
            yield placed, self._screens[placed.step.name][index]

    def counter_of(
        self, placed: PlacedStep, screen: Screen[Any], cell: Mapping[str, str], texts: Texts
    ) -> str:
        """Return words such as "List 2 of 4", which count this cell's steps of the same type.

        There are none unless a block gives this cell a step of that type more than once. In a block
        of rounds, every page says "Round 2 of 4" instead.
        """
        if placed.block and placed.round:
            counts = {"number": placed.round, "count": placed.block.rounds}
            parts = for_each_repeats(self.plan, placed.block)
            if not placed.for_each:
                return texts.text("interface.round", **counts)
            part = placed.for_each_repeat
            return texts.text("interface.round_of_part", part=part, parts=parts, **counts)
        is_after_assignment = cell and placed.step.name not in self.untreated
        if not (screen.counter and self.plan.orders and is_after_assignment):
            return ""
        alike = [
            each
            for each in self.placed
            if each.step.type == placed.step.type and not each.round
            if each.step.name not in self.untreated
            if applies_at(each.step.when, self.levels_at(each, cell))
        ]
        # Where answers decide which of them come, their number is not known in advance.
        if len({each.step.name for each in alike}) == len(alike) or self._may_be_skipped(placed):
            return ""
        return texts.text(screen.counter, number=alike.index(placed) + 1, count=len(alike))

    def _may_be_skipped(self, placed: PlacedStep) -> bool:
        """Tell whether an answer decides if this step comes, or another one of its type."""
        alike = (step for step in self.steps if step.type == placed.step.type)
        return any(self.plan.branches.keys() & step.when.keys() for step in alike)

    def levels_at(self, placed: PlacedStep, cell: Mapping[str, str]) -> dict[str, str]:
        return self.outline.levels_at(placed, cell)

    def asked_in(self, step: Step) -> list[str]:
        return self.outline.asked_in(step)

    @property
    def questionnaires(self) -> list[str]:
        return self.outline.questionnaires

    @property
    def recommenders(self) -> list[str]:
        return self.outline.recommenders

    @cached_property
    def asked_again(self) -> frozenset[str]:
        """The questionnaires that are asked in more than one step or repeat."""
        times = Counter(name for placed in self.placed for name in self.asked_in(placed.step))
        return frozenset(name for name, count in times.items() if count > 1)


def sequences_of(plan: Plan) -> list[Sequence]:
    """Return the experiment's sequence, and the pilot's if the study can have one."""
    return [Sequence(plan, mode) for mode in plan.modes]
