"""Read what a plan's steps ask and show, without building their screens.

An analysis and the descriptions of a study use an Outline. To run the steps, use a `Sequence`,
which adds screens and pages to one.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from recommender_core.experiment.plan.by_level import BY, factors_in, value_at_levels
from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.plan.plan import (
    RECOMMENDER,
    Branch,
    Factor,
    Measure,
    Plan,
    Step,
    all_steps,
)
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.plan.timeline import (
    ASSIGN,
    PlacedStep,
    applies_at,
    placed_steps,
    within_levels,
)
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.step_types import settings_types
from recommender_core.experiment.steps import Ask, StepSettings
from recommender_core.models.recommenders.answer_settings import questions_in


def declared_settings(step: Step, factors: Mapping[str, Factor]) -> dict[str, Any]:
    """Return a step's settings as written, plus those that follow the factor of their name."""
    followers = settings_types()[step.type].follows_factor
    followed = [name for name in followers if name in factors]
    return {n: {BY: n} for n in followed if not isinstance(factors[n], Branch)} | step.settings


def levels_with_own_settings(step: Step, factors: Mapping[str, Factor]) -> list[Cell]:
    """Return the combinations of levels for which the step has settings of their own."""
    shown_at = {}
    for name in factors_in(declared_settings(step, factors)):
        allowed = step.when.get(name, factors[name].levels)
        shown_at[name] = [level for level in factors[name].levels if level in allowed]
    return cells_of(shown_at)


def answers_in(settings: Any) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the keys that lead to each { answer = … } in a step's settings, and its question."""
    is_validated = isinstance(settings, StepSettings)
    return questions_in(settings.model_dump(mode="json") if is_validated else settings)


def recommender_choosers(settings: Any) -> Iterator[tuple[str, str]]:
    """Yield the setting and the question of each `recommender = { answer = … }` of a step."""
    for path, question in answers_in(settings):
        if RECOMMENDER in path and "only" not in path:
            yield path[0], question


class Outline:
    """An Outline holds the steps of the experiment or the pilot, with their defaults filled in."""

    def __init__(self, plan: Plan, mode: str = EXPERIMENT) -> None:
        self.plan = plan
        self.mode = mode
        self.steps = list(all_steps(plan.steps_in(mode)))
        """Each step once, also if a block repeats it."""
        self.placed = placed_steps(plan, mode)
        """The steps as they are met, with one entry for each repeat."""
        types = [step.type for step in self.steps]
        self.untreated = {step.name for step in self.steps[: types.index(ASSIGN)]}
        """The names of the steps that come before assignment."""
        self.factors = {} if mode == PILOT else plan.factors
        """The factors by which settings may differ. A pilot has none."""
        self.variants: dict[str, list[StepSettings]] = {}
        """Each step's settings, by the step's name. There are several if they differ by level."""
        self.variant_levels: dict[str, list[Cell]] = {}
        """The levels that each of those variants is for."""
        self._varying_factors: dict[str, list[str]] = {}
        self._variant_indices: dict[str, dict[tuple[str, ...], int]] = {}
        for step in self.steps:
            self._add_variants(step)
        self._not_yet_asked = self._questions_not_yet_asked() if plan.branches else {}

    def _questions_not_yet_asked(self) -> dict[PlacedStep, list[str]]:
        """Return, for each placed step, the branching questions that no step before it asks."""
        waiting, found = list(self.plan.branches), {}
        for placed in self.placed:
            found[placed] = waiting
            waiting = [q for q in waiting if self.plan.branches[q].asked_in != placed.step.name]
        return found

    def _add_variants(self, step: Step) -> None:
        factors = self.plan.branches if self.mode == PILOT else self.plan.factors_for(step)
        declared = declared_settings(step, factors)
        cells = levels_with_own_settings(step, factors)
        model = settings_types()[step.type]
        name = step.name
        self.variants[name] = [model.model_validate(value_at_levels(declared, c)) for c in cells]
        self.variant_levels[name] = cells
        self._varying_factors[name] = list(factors_in(declared))
        self._variant_indices[name] = {tuple(cell.values()): i for i, cell in enumerate(cells)}

    def variant_index(self, step: Step, levels: Mapping[str, str]) -> int:
        """Return which of the step's variants someone with these levels gets, counted from 0."""
        own_levels = tuple([levels[factor] for factor in self._varying_factors[step.name]])
        return self._variant_indices[step.name][own_levels]

    def settings_of_type(self, step_type: str) -> list[Any]:
        """Return the settings of all steps of one type, such as "ranking", at all their levels."""
        found = []
        for step in self.steps:
            if step.type == step_type:
                found += self.variants[step.name]
        return found

    def first(self, step_type: str) -> Any:
        """Return the settings of the earliest step of one type at its first level, or None."""
        return next(iter(self.settings_of_type(step_type)), None)

    def levels_at(self, placed: PlacedStep, cell: Mapping[str, str]) -> dict[str, str]:
        """Return a cell's levels, with the within levels that its order gives to this repeat.

        An answer in `cell` holds once its question has been asked, and until then its default.
        """
        levels = {**cell, **within_levels(self.plan, placed, cell)}
        for question in self._not_yet_asked.get(placed, ()):
            levels.pop(question, None)
            if default := self.plan.branches[question].default:
                levels[question] = default
        return levels

    def is_met(self, step: Step, levels: Mapping[str, str]) -> bool:
        """Tell whether the step comes at these levels. It does not if a `by` lacks its answer."""
        is_decided = all(name in levels for name in self._varying_factors[step.name])
        return is_decided and applies_at(step.when, levels)

    def variants_met_in(self, cell: Mapping[str, str]) -> Iterator[tuple[PlacedStep, int]]:
        """Yield each step that someone in this cell meets, with the index of their variant.

        In a study that branches, `cell` also holds the person's answers, as `Plan.paths_in` gives
        them.
        """
        for placed in self.placed:
            levels = self.levels_at(placed, cell)
            if self.is_met(placed.step, levels):
                yield placed, self.variant_index(placed.step, levels)

    def met_in(self, cell: Mapping[str, str]) -> Iterator[tuple[PlacedStep, Any]]:
        """Yield each step that someone in this cell meets, with its settings there."""
        for placed, index in self.variants_met_in(cell):
            yield placed, self.variants[placed.step.name][index]

    def asks_of(self, step: Step) -> list[Ask]:
        """Return what the step asks at any of its levels."""
        asks = []
        for settings in self.variants[step.name]:
            asks += settings.asks
        return asks

    def asked_in(self, step: Step) -> list[str]:
        """Return the names of the questionnaires that the step asks."""
        return list(dict.fromkeys(ask.questionnaire for ask in self.asks_of(step)))

    def recommenders_of(self, step: Step) -> list[str]:
        """Return the names of the recommenders that the step shows at any of its levels."""
        names = []
        for settings in self.variants[step.name]:
            names += settings.recommenders(self.plan)
        return list(dict.fromkeys(names))

    @cached_property
    def questionnaires(self) -> list[str]:
        """The names of all questionnaires, in the order in which they are first asked."""
        return list(dict.fromkeys(name for step in self.steps for name in self.asked_in(step)))

    @cached_property
    def recommenders(self) -> list[str]:
        """The names of the recommenders whose output somebody sees."""
        return list(dict.fromkeys(name for s in self.steps for name in self.recommenders_of(s)))

    @property
    def has_disclosures(self) -> bool:
        """Tell whether any step keeps something back that the debrief reveals."""
        return any(s.disclosures for variants in self.variants.values() for s in variants)

    @property
    def exits(self) -> set[str]:
        """Return the statuses with which a step may end the study, besides screening out."""
        return set().union(*(settings_types()[step.type].exits for step in self.steps))


def occurs_once(plan: Plan, step_type: str) -> bool:
    """Tell whether the experiment has one step of this type, and no block repeats it."""
    types = [placed.step.type for placed in placed_steps(plan, EXPERIMENT)]
    return types.count(step_type) == 1


def basic_measures(
    outline: Outline, questionnaires: Mapping[str, Questionnaire]
) -> tuple[Measure, ...]:
    """Return each step's answers and its time as measures.

    That is all that a pilot records. The steps `compare` and `price` store their answers in ways
    of their own, which only their screens know.
    """
    measures: dict[tuple[str, str], Measure] = {}
    for step in outline.steps:
        if step.type == ASSIGN:  # It has no page.
            continue
        for settings in outline.variants[step.name]:
            for ask in settings.asks:
                questionnaire = questionnaires[ask.questionnaire]
                for measure, _ in answer_measures(step.name, ask, questionnaire):
                    measures.setdefault((step.name, measure.name), measure)
            time = time_measure(step.name)
            measures.setdefault((step.name, time.name), time)
    return tuple(measures.values())


def answer_measures(
    step: str, ask: Ask, questionnaire: Questionnaire
) -> Iterator[tuple[Measure, Question | None]]:
    """Yield a questionnaire's score (with None) and its questions as measures of a step.

    A `multiple` question gives one measure for each option. Free text is no measure, because it
    could identify its author.
    """
    shared: dict[str, Any] = {
        "step": step,
        "source": "answers",
        "per_item": ask.per_item,
        "questionnaire": ask.questionnaire,
    }
    if questionnaire.score:
        yield Measure(name=ask.questionnaire, **shared), None
    for question in questionnaire.questions:
        if question.type == "multiple":
            for option in question.options:
                measure = Measure(
                    name=f"{question.name}.{option}",
                    type="choice",
                    question=question.name,
                    ticked=option,
                    options=("no", "yes"),
                    **shared,
                )
                yield measure, question
        elif question.type != "text":
            measure = Measure(
                name=question.name,
                type="choice" if question.type == "choice" else "number",
                question=question.name,
                options=tuple(question.options),
                **shared,
            )
            yield measure, question


def time_measure(step: str) -> Measure:
    """Return the measure of how long a person takes for a step."""
    meaning = "Seconds from reaching the step to sending its last page"
    return Measure(name=f"{step}.seconds", step=step, source="events", meaning=meaning)
