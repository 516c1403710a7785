"""Draw who arrives, what they answer and whether they stay.

This is the one model of simulated people. `simulate` draws from it for one person at a screen,
and `power` for a whole study at once.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import FAILED_COMPREHENSION
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.files.arrays import Floats, Mask
from recommender_core.study import Study
from recommender_core.study.checks.questions import entry_questionnaires
from recommender_core.tools.simulation.plantable import CausalLink
from recommender_core.tools.simulation.quantities import (
    ITEM,
    LIST,
    DrawInputs,
    DrawnValues,
    Quantity,
)
from recommender_core.tools.simulation.rounds import RunTraits, z_scores
from recommender_core.tools.simulation.scenario import Effect, Scenario, Where
from recommender_core.tools.simulation.study_quantities import quantities_of
from recommender_core.tools.simulation.value_index import Indices, LabelArray, ValueIndex, look_up

NO_OPTION = ""
"""The key under which `Population.shifts` sums the effects that name no `option`."""


class Deviations(NamedTuple):
    """Deviations say how far some values lie from their mean, in the unit of effects."""

    where: ValueIndex
    values: Floats


@dataclass
class People:
    """Each array describes the same simulated people, with one entry per person."""

    refuses_consent: Mask
    is_screened_out: Mask
    fails_comprehension: Mask
    fails_attention: Mask
    patience: Floats
    """A number from 0 to 1. Whoever has less than their dropout rate drops out."""
    traits: dict[str, Floats]
    """For each quantity, a standard normal number that all of a person's values have in common.
    A quantity that compares lists has a column of them for each recommender."""
    run_traits: dict[str, RunTraits] = field(default_factory=dict)
    """What a quantity that is asked in rounds has besides."""
    options: dict[str, LabelArray] = field(default_factory=dict)
    """The answers to each single-choice question: before any effect, or as given if they steer."""
    levels: Mapping[str, LabelArray] = field(default_factory=dict)
    """The levels of each between factor, once the people are assigned."""
    deviations: dict[str, list[Deviations]] = field(default_factory=lambda: defaultdict(list))
    """For each quantity, the deviations drawn so far. Effects that go `per` SD of it read them."""
    recorded: Mapping[CausalLink, Deviations] = field(default_factory=dict)
    """The same for the causes that are not drawn, once `recorded_causes.py` knows them."""

    def __len__(self) -> int:
        return len(self.patience)

    def take(self, rows: Indices) -> "People":
        """Return these people alone. Call it before any of their values is drawn."""
        return People(
            refuses_consent=self.refuses_consent[rows],
            is_screened_out=self.is_screened_out[rows],
            fails_comprehension=self.fails_comprehension[rows],
            fails_attention=self.fails_attention[rows],
            patience=self.patience[rows],
            traits={name: traits[rows] for name, traits in self.traits.items()},
            run_traits={name: traits.take(rows) for name, traits in self.run_traits.items()},
            options={name: answers[rows] for name, answers in self.options.items()},
            levels={factor: levels[rows] for factor, levels in self.levels.items()},
        )

    def match(self, where: Where, index: ValueIndex | None = None) -> Mask:
        """Return whether `where` applies to each person, or to each value if `index` is given."""
        person = np.arange(len(self)) if index is None else index.person
        matches = np.ones(len(person), bool)
        for name, label in where.items():
            if index is not None and name in index.levels:
                matches &= index.levels[name] == label
            elif name in self.levels:
                matches &= (self.levels[name] == label)[person]
            elif name in self.options:
                matches &= (self.options[name] == label)[person]
            else:
                matches[:] = False
        return matches


class _EffectInSteps(NamedTuple):
    effect: Effect
    steps: frozenset[str]
    """The steps in which the effect moves its outcome."""


class Population:
    """A Population draws people and their values for one study under one scenario."""

    def __init__(self, study: Study, scenario: Scenario) -> None:
        """`scenario` must have its defaults filled in."""
        self.study = study
        self.scenario = scenario
        self.rating_task = rating_task(study.plan)
        self.quantities = quantities = quantities_of(study)
        sequence = quantities.sequence
        comprehension_screens = [s for s in sequence.screens if FAILED_COMPREHENSION in s.exits]
        self._tests_comprehension = bool(comprehension_screens)
        quizzes = {ask.questionnaire for screen in comprehension_screens for ask in screen.asks}
        self.screening_question = _first_screening_question(study, entry_questionnaires(sequence))
        """The question at which people are screened out, if the study has one."""
        self.attention_check = _last_attention_check(
            study, [name for name in sequence.questionnaires if name not in quizzes]
        )
        """The check that inattentive people fail, if the study has one."""
        self._recommender_column = {name: n for n, name in enumerate(study.plan.recommenders)}
        self._outcomes = {quantities.quantity_for(name) for name in study.plan.analysis.outcomes}
        for hypothesis in quantities.hypotheses:
            # What a hypothesis says of two outcomes must not be true before anything is planted.
            if quantities.quantity_for(hypothesis.outcome) in self._outcomes:
                predictors = filter(None, (hypothesis.slope, hypothesis.through))
                self._outcomes -= {quantities.quantity_for(name) for name in predictors}
        effects = quantities.with_trends_as_shifts(scenario.effects)
        links = [CausalLink(effect.outcome, effect.per) for effect in effects if effect.per]
        self.recorded_links = sorted({k for k in links if not quantities.is_drawn(k.cause)})
        """The `per` effects whose cause is not drawn, but recorded by a screen."""
        self._effects: dict[Quantity | None, list[_EffectInSteps]] = defaultdict(list)
        self._round_scores = {
            placed.step.name: np.array([0, *z_scores(range(1, placed.block.rounds + 1)).values()])
            for placed in sequence.placed
            if placed.block and placed.round
        }
        """The z-score of each round, by step. Rounds count from 1."""
        for effect in effects:
            steps = quantities.steps_of(effect.outcome)
            if effect.where.keys() & quantities.factor_levels.keys():
                steps -= sequence.untreated
            quantity = quantities.quantity_for(effect.outcome)
            self._effects[quantity].append(_EffectInSteps(effect, steps))

    def draw_people(self, count: int, rng: np.random.Generator) -> People:
        """Draw `count` arrivals, with all that is settled about them before assignment."""
        rates = self.scenario.rates
        consent, screening, comprehension, attention, patience = rng.random((5, count))
        screened_out = rates.screened_out if self.screening_question else 0
        failed_comprehension = rates.failed_comprehension if self._tests_comprehension else 0
        failed_attention = rates.failed_attention if self.attention_check else 0
        people = People(
            refuses_consent=consent < rates.refusal,
            is_screened_out=screening < screened_out,
            fails_comprehension=comprehension < failed_comprehension,
            fails_attention=attention < failed_attention,
            patience=patience,
            traits=self._draw_traits(count, rng),
        )
        for name, quantity in self.quantities.by_name.items():
            if quantity.runs:
                people.run_traits[name] = RunTraits.draw(count, quantity.runs, self.scenario, rng)
        for name, question in self.quantities.single_choices.items():
            no_effects = DrawInputs(people.traits[name], np.zeros(count), {}, np.arange(count))
            people.options[name] = question.draw(self.scenario, no_effects, rng).values[name]
        return people

    def _draw_traits(self, count: int, rng: np.random.Generator) -> dict[str, Floats]:
        """Draw a trait per person and quantity. Those of the analysis's outcomes correlate."""
        common_factor = rng.standard_normal(count)
        traits = {}
        for name, quantity in self.quantities.by_name.items():
            if quantity.compares_lists:
                traits[name] = rng.standard_normal((count, len(self._recommender_column)))
            elif quantity in self._outcomes:
                correlation = self.scenario.outcome_correlation
                traits[name] = _mix_with_noise(common_factor, correlation, rng)
            else:
                traits[name] = rng.standard_normal(count)
        for link in self.recorded_links:
            traits[link.cause] = rng.standard_normal(count)
        return traits

    def drops_out(self, people: People) -> Mask:
        """Return whether each person drops out, given the levels that they are assigned to."""
        rates = np.full(len(people), self.scenario.rates.dropout)
        for dropout in self.scenario.dropouts:
            rates[people.match(dropout.where)] = dropout.rate
        return people.patience < rates

    def draw_suggestibility(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw what each of so many people adds to the anchoring slope of any display."""
        return rng.normal(0, self.scenario.anchoring_sd, count)

    def draw_anchoring_slopes(self, people: People, rng: np.random.Generator) -> Floats:
        """Draw how far each person's ratings follow a prediction, given their display."""
        slopes = self.draw_suggestibility(len(people), rng)
        for display, slope in self.scenario.anchoring.items():
            slopes[people.match({"display": display})] += slope
        return slopes

    def effects_on(self, quantity: Quantity) -> list[Effect]:
        return [effect for effect, _ in self._effects[quantity]]

    def causes_of(self, quantity: Quantity, step: str) -> list[str]:
        """Return the measures that move a quantity in this step, and must be drawn before it."""
        causes = [effect.per for effect, steps in self._effects[quantity] if step in steps]
        return [name for name in dict.fromkeys(causes) if name and self.quantities.is_drawn(name)]

    def draw_values(
        self, quantity: Quantity, people: People, index: ValueIndex, rng: np.random.Generator
    ) -> DrawnValues:
        """Draw a value for each entry of `index`, which must hold whole pages."""
        page = index.page_numbers() if quantity.about else np.arange(len(index))
        shifts = self.shifts(quantity, people, index)
        shift = shifts.pop(NO_OPTION)
        trait = self._draw_momentary_traits(quantity, people, index, page, rng)
        drawn = quantity.draw(self.scenario, DrawInputs(trait, shift, shifts, page), rng)
        people.deviations[quantity.name].append(Deviations(index, drawn.deviation))
        return drawn

    def _draw_momentary_traits(
        self,
        quantity: Quantity,
        people: People,
        index: ValueIndex,
        page: Indices,
        rng: np.random.Generator,
    ) -> Floats:
        """Return the trait behind each value: the person's, with noise by repeat and by item."""
        trait = people.traits[quantity.name][index.person]
        if quantity.compares_lists:
            trait = trait[np.arange(len(trait)), self._recommender_columns(index)]
        if quantity.is_repeated:
            # The items of one page are judged in the same mood.
            noise = rng.standard_normal(len(trait))
            if quantity.about == ITEM:
                noise = noise[page]
            kept = self.scenario.repeat_correlation
            changing = (1 - kept) ** 0.5 * noise
            if quantity.runs:
                in_rounds = self._part_changing_in_rounds(quantity, people, index, noise)
                changing = np.where(index.round > 0, in_rounds, changing)
            trait = kept**0.5 * trait + changing
        return _mix_with_noise(trait, quantity.person_share, rng)

    def _recommender_columns(self, index: ValueIndex) -> Indices:
        """Return the column of each value's list. A step without lists may ask the same."""
        return np.array([self._recommender_column.get(name, 0) for name in index.subject], np.intp)

    def _part_changing_in_rounds(
        self, quantity: Quantity, people: People, index: ValueIndex, noise: Floats
    ) -> Floats:
        """Return what the run, its trend and the round add to the trait behind each value."""
        run = np.where(index.round > 0, index.repeat - 1, 0).clip(0)
        if quantity.about == LIST:
            run = run * len(self._recommender_column) + self._recommender_columns(index)
        z = np.zeros(len(index))
        for step in self._round_scores.keys() & quantity.steps:
            in_step = index.step == step
            z[in_step] = self._round_scores[step][index.round[in_step]]
        traits = people.run_traits[quantity.name]
        return traits.changing_part(index.person, run, z, noise, self.scenario)

    def shifts(self, quantity: Quantity, people: People, index: ValueIndex) -> dict[str, Floats]:
        """Return the sum of the effects on each value, by the option that the effects name."""
        shifts = {NO_OPTION: np.zeros(len(index))}
        for effect, steps in self._effects[quantity]:
            applies = people.match(effect.where, index)
            if len(steps) < len(quantity.steps):
                applies &= index.is_in_steps(steps)
            shift = np.where(applies, effect.d, 0.0)
            if effect.per:
                shift *= self._deviations_of_cause(effect.per, effect.outcome, people, index)
            option = effect.option or NO_OPTION
            shifts[option] = shifts.get(option, 0) + shift
        return shifts

    def _deviations_of_cause(
        self, cause: str, outcome: str, people: People, index: ValueIndex
    ) -> Floats:
        """Return the cause's deviation for each value of the outcome, or 0 where none was drawn."""
        quantity = self.quantities.quantity_for(cause)
        if quantity and self.quantities.is_drawn(cause):
            drawn = people.deviations[quantity.name]
        elif CausalLink(outcome, cause) in people.recorded:
            drawn = [people.recorded[CausalLink(outcome, cause)]]
        else:  # A trait stands in for the unknown values, so that the outcome has its full SD.
            return people.traits[cause][index.person]
        if not drawn:
            return np.zeros(len(index))
        match_on = self.quantities.match_on(cause, outcome)
        steps = self.quantities.steps_of(cause)
        in_steps = np.concatenate([earlier.is_in_steps(steps) for earlier, _ in drawn])
        key_columns = zip(*(earlier.keys(match_on) for earlier, _ in drawn), strict=True)
        keys = [np.concatenate(parts)[in_steps] for parts in key_columns]
        deviations = np.concatenate([deviation for _, deviation in drawn])[in_steps]
        found = look_up(deviations, keys, index.keys(match_on))
        return np.where(np.isnan(found), 0.0, found)


def screening_answer(question: Question) -> str | None:
    """Return a valid answer that screens a person out, if the question has one."""
    if question.screen_out_below is not None:
        too_low = np.ceil(question.screen_out_below) - 1
        if too_low >= question.lowest:
            return f"{too_low:.0f}"
    if question.screen_out_above is not None:
        too_high = np.floor(question.screen_out_above) + 1
        if too_high <= question.highest:
            return f"{too_high:.0f}"
    return next(iter(question.screen_out), None)


def _first_screening_question(study: Study, questionnaires: list[str]) -> Question | None:
    for name in questionnaires:
        for question in study.questionnaires[name].questions:
            if screening_answer(question):
                return question
    return None


def _last_attention_check(study: Study, questionnaires: list[str]) -> Question | None:
    for name in reversed(questionnaires):
        for question in reversed(study.questionnaires[name].questions):
            if question.is_attention_check:
                return question
    return None


def _mix_with_noise(trait: Floats, kept: float, rng: np.random.Generator) -> Floats:
    """Return standard normal numbers that owe the share `kept` of their variance to `trait`."""
    if kept == 1:
        return trait
    return kept**0.5 * trait + (1 - kept) ** 0.5 * rng.standard_normal(len(trait))
