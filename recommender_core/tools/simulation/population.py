"""Who arrives, what they answer and whether they stay: the one model of simulated people.

`simulate` draws from it for one person at a screen, and `power` for a whole study at once.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import FAILED_COMPREHENSION
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.study import Study
from recommender_core.study.checks.questions import entry_questionnaires
from recommender_core.tools.simulation.occasions import (
    Flags,
    Floats,
    Indices,
    Labels,
    Occasions,
    carried_over,
)
from recommender_core.tools.simulation.quantities import ITEM, Causes, Drawn, Quantity
from recommender_core.tools.simulation.recorded import recorded_by
from recommender_core.tools.simulation.scenario import Effect, Scenario, Where


@dataclass
class People:
    """Each array has one entry per person."""

    refuses: Flags
    ineligible: Flags
    confused: Flags
    inattentive: Flags
    impatience: Floats
    """Uniform: whoever lies below their dropout rate drops out."""
    traits: dict[str, Floats]
    """Standard normal, by quantity: what a person's values have in common. Those that compare
    lists have a column per recommender."""
    options: dict[str, Labels] = field(default_factory=dict)
    """Answers to single-choice questions, before any effect."""
    levels: Mapping[str, Labels] = field(default_factory=dict)
    """Of each between factor, once assigned."""
    given: dict[str, list[tuple[Occasions, Floats]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By quantity, the deviations drawn so far, for the effects that go `per` SD of it."""

    def __len__(self) -> int:
        return len(self.refuses)

    def take(self, some: Indices) -> "People":
        """Before any of their values is drawn."""
        arrays: dict[str, Any] = {
            name: {k: v[some] for k, v in part.items()} if isinstance(part, Mapping) else part[some]
            for name, part in vars(self).items()
            if name != "given"
        }
        return People(**arrays)

    def match(self, where: Where, occasions: Occasions | None = None) -> Flags:
        """By person, or by occasion."""
        person = np.arange(len(self)) if occasions is None else occasions.person
        matches = np.ones(len(person), bool)
        for name, label in where.items():
            if occasions is not None and name in occasions.levels:
                matches &= occasions.levels[name] == label
            elif name in self.levels or name in self.options:
                labels = self.levels if name in self.levels else self.options
                matches &= (labels[name] == label)[person]
            else:
                matches[:] = False
        return matches


def screening_answer(question: Question) -> str | None:
    """A valid answer that screens a person out, if there is one."""
    below, above = question.screen_out_below, question.screen_out_above
    if below is not None and (number := np.ceil(below) - 1) >= question.lowest:
        return f"{number:.0f}"
    if above is not None and (number := np.floor(above) + 1) <= question.highest:
        return f"{number:.0f}"
    return next(iter(question.screen_out), None)


class Population:
    def __init__(self, study: Study, scenario: Scenario) -> None:
        """`scenario` has its defaults filled in."""
        self.study, self.scenario = study, scenario
        self.task = rating_task(study.plan)
        self.recorded = recorded = recorded_by(study)
        entry = [
            question
            for name in entry_questionnaires(recorded.sequence)
            for question in study.questionnaires[name].questions
        ]
        self.screening = next((q for q in entry if screening_answer(q)), None)
        tests = [s for s in recorded.sequence.screens if FAILED_COMPREHENSION in s.exits]
        quizzes = {ask.questionnaire for screen in tests for ask in screen.asks}
        checks = [
            question
            for name in recorded.sequence.questionnaires
            for question in study.questionnaires[name].questions
            if question.is_attention_check and name not in quizzes
        ]
        self.check, self._practises = checks[-1] if checks else None, bool(tests)
        self._recommenders = {name: place for place, name in enumerate(study.plan.recommenders)}
        self._outcomes = {recorded.behind(name) for name in study.plan.analysis.outcomes}
        self._effects: dict[Quantity | None, list[tuple[Effect, set[str]]]] = defaultdict(list)
        for effect in scenario.effects:
            steps = recorded.steps_of(effect.outcome)
            if effect.where.keys() & recorded.levels.keys():
                steps -= recorded.sequence.untreated
            self._effects[recorded.behind(effect.outcome)].append((effect, steps))

    def arrive(self, count: int, rng: np.random.Generator) -> People:
        """All that is settled before assignment."""
        rates, luck = self.scenario.rates, rng.random((5, count))
        people = People(
            refuses=luck[0] < rates.refusal,
            ineligible=luck[1] < rates.screened_out * bool(self.screening),
            confused=luck[2] < rates.failed_comprehension * self._practises,
            inattentive=luck[3] < rates.failed_attention * bool(self.check),
            impatience=luck[4],
            traits=self._traits(count, rng),
        )
        for name, question in self.recorded.single_choices.items():
            unmoved = Causes(people.traits[name], np.zeros(count), {}, np.arange(count))
            people.options[name] = question.draw(self.scenario, unmoved, rng).values[name]
        return people

    def _traits(self, count: int, rng: np.random.Generator) -> dict[str, Floats]:
        goodwill, traits = rng.standard_normal(count), {}
        for name, quantity in self.recorded.quantities.items():
            if quantity.comparative:
                traits[name] = rng.standard_normal((count, len(self._recommenders)))
            elif quantity in self._outcomes:
                traits[name] = _blurred(goodwill, self.scenario.outcome_correlation, rng)
            else:
                traits[name] = rng.standard_normal(count)
        return traits

    def drop_out(self, people: People) -> Flags:
        rates = np.full(len(people), self.scenario.rates.dropout)
        for dropout in self.scenario.dropouts:
            rates[people.match(dropout.where)] = dropout.rate
        return people.impatience < rates

    def effects_on(self, quantity: Quantity) -> list[Effect]:
        return [effect for effect, _ in self._effects[quantity]]

    def causes_of(self, quantity: Quantity) -> list[str]:
        """The measures to draw before it."""
        return list(dict.fromkeys(e.per for e in self.effects_on(quantity) if e.per))

    def draw(
        self, quantity: Quantity, people: People, occasions: Occasions, rng: np.random.Generator
    ) -> Drawn:
        """The occasions hold all of a person's values on a page."""
        page = occasions.page if quantity.about else np.arange(len(occasions))
        shifts = self.shifts(quantity, people, occasions)
        of_option = {option: shift for option, shift in shifts.items() if option}
        trait = self._trait_at(quantity, people, occasions, page, rng)
        drawn = quantity.draw(self.scenario, Causes(trait, shifts[""], of_option, page), rng)
        people.given[quantity.name].append((occasions, drawn.deviation))
        return drawn

    def _trait_at(
        self,
        quantity: Quantity,
        people: People,
        occasions: Occasions,
        page: Indices,
        rng: np.random.Generator,
    ) -> Floats:
        """The person's own, blurred by the moment and then by the item."""
        trait = people.traits[quantity.name][occasions.person]
        if quantity.comparative:
            trait = trait[np.arange(len(trait)), [self._recommenders[r] for r in occasions.subject]]
        if quantity.repeated:
            moment = page if quantity.about == ITEM else None
            trait = _blurred(trait, self.scenario.repeat_correlation, rng, moment)
        return _blurred(trait, quantity.person_share, rng)

    def shifts(self, quantity: Quantity, people: People, occasions: Occasions) -> dict[str, Floats]:
        """The sum of the effects, by the option that they name."""
        shifts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(occasions)))
        for effect, steps in self._effects[quantity]:
            shift = effect.d * people.match(effect.where, occasions)
            if len(steps) < len(quantity.steps):
                shift *= np.isin(occasions.step, list(steps))
            if effect.per:
                shift *= self._deviation(effect.per, effect.outcome, people, occasions)
            shifts[effect.option or ""] += shift
        return shifts

    def _deviation(self, cause: str, outcome: str, people: People, occasions: Occasions) -> Floats:
        """Of the cause at each occasion of the outcome; 0 for someone who never gave it."""
        quantity, steps = self.recorded.behind(cause), list(self.recorded.steps_of(cause))
        given = people.given[quantity.name] if quantity else []
        if not given:
            return np.zeros(len(occasions))
        shared = self.recorded.shared_keys(cause, outcome)
        rows = np.concatenate([np.isin(at.step, steps) for at, _ in given])
        keys = zip(*(at.keys(*shared) for at, _ in given), strict=True)
        source = [np.concatenate(key)[rows] for key in keys]
        values = np.concatenate([deviation for _, deviation in given])[rows]
        return np.nan_to_num(carried_over(values, source, occasions.keys(*shared)))


def _blurred(
    trait: Floats, kept: float, rng: np.random.Generator, alike: Indices | None = None
) -> Floats:
    """Still standard normal. Entries with the same number in `alike` share their noise."""
    if kept == 1:
        return trait
    noise = rng.standard_normal(len(trait))
    return kept**0.5 * trait + (1 - kept) ** 0.5 * (noise if alike is None else noise[alike])
