"""Let one simulated participant answer the real screens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recommender_core.experiment.anchors import ANCHOR, Anchor
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.plan.timeline import PlacedStep, applies_at
from recommender_core.experiment.records import FAILED_COMPREHENSION
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.question import QuestionOnPage
from recommender_core.experiment.screens.parts.respondent import Offer, Respondent
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.models.recommenders.answer_settings import FromAnswer
from recommender_core.models.recommenders.filters import Only
from recommender_core.papers.anchoring.simulated import draw_one_rating
from recommender_core.tools.simulation.behaviour import CHOICE_NOISE, RespondentWithTastes
from recommender_core.tools.simulation.defaults import SHARE_OF_RIGHT_ANSWERS
from recommender_core.tools.simulation.pick_effects import PickEffects
from recommender_core.tools.simulation.plantable import CausalLink
from recommender_core.tools.simulation.population import (
    NO_OPTION,
    Deviations,
    Population,
    screening_answer,
)
from recommender_core.tools.simulation.quantities import ITEM, LIST, Quantity
from recommender_core.tools.simulation.tastes import Tastes, display_beside_reactions
from recommender_core.tools.simulation.value_index import ValueIndex

_CHANCE_OF_A_SLIP = 0.03
"""How often someone who understands the task still fails an attempt that is not their last."""
_CHANCE_OF_OPENING_A_TOOLTIP = 0.4
_SHARE_OF_OPTIONS_TICKED = 0.35
_TRIES_FOR_A_WRONG_ANSWER = 100


class SimulatedPerson(RespondentWithTastes):
    """A SimulatedPerson chooses and rates by their tastes, and answers by traits and effects."""

    def __init__(
        self,
        population: Population,
        tastes: Tastes,
        pick_effects: Mapping[str, PickEffects],
        run: Run,
        rng: np.random.Generator,
        recorded: Mapping[CausalLink, Deviations],
    ) -> None:
        """`pick_effects` has an entry for each step with an effect on the picked item.

        `recorded` has this person's values of the causes that are not drawn, if they are known.
        """
        self._population = population
        self._quantities = population.quantities
        self._pick_effects = pick_effects
        self._run = run
        self._me = population.draw_people(1, rng)
        """This person, as a group of one."""
        self._me.recorded = recorded
        groups = population.study.plan.groups
        group = self._me.options[groups.question][0] if groups else None
        seed = run.person.seed
        super().__init__(tastes, tastes.likings_of(seed, group), seed, rng)
        self._values: dict[tuple[str, str, str], Any] = {}
        """The values drawn so far, by measure, placed step and subject."""
        self._drawn: set[tuple[str, str]] = set()
        """The quantities drawn so far, each with the placed step that it was drawn for."""
        self._knows_cell = False
        self._suggestibility = 0.0
        self._display_beside_reactions: str | None = None
        self._leaves_at: int | None = None
        """The position of the page at which the person drops out, if they do."""

    def leaves(self, screen: Screen[Any], page_names: Sequence[str]) -> bool:
        """Return whether the person closes the tab here. Call it on reaching each page."""
        person = self._run.person
        self._display_beside_reactions = display_beside_reactions(screen)
        if person.cell is None or FAILED_COMPREHENSION in screen.exits:
            return False
        position = page_names.index(person.screen)
        if not self._knows_cell:
            self._enter_cell()
            if self._population.drops_out(self._me)[0]:
                self._leaves_at = int(self.rng.integers(position, len(page_names)))
        return self._leaves_at is not None and position >= self._leaves_at

    def _enter_cell(self) -> None:
        """Take on the levels that the person was assigned to, and draw how they take to anchors."""
        self._knows_cell = True
        cell = self._run.cell
        self._me.levels = {factor: np.array([level], object) for factor, level in cell.items()}
        self._suggestibility = float(self._population.draw_suggestibility(1, self.rng)[0])

    def consents(self) -> bool:
        return not self._me.refuses_consent[0]

    def understands(self, attempt: int, attempts: int) -> bool:
        if self._me.fails_comprehension[0]:
            return False
        if attempt < attempts:
            return self.rng.random() >= _CHANCE_OF_A_SLIP
        return True

    def opened_terms(self, terms: int) -> list[int]:
        return np.flatnonzero(self.rng.random(terms) < _CHANCE_OF_OPENING_A_TOOLTIP).tolist()

    # Picks, rankings and ratings follow from the person's tastes.

    def pick(self, items: Sequence[str], visit: PageVisit, may_decline: bool) -> str | None:
        placed = visit.page.placed
        if may_decline and self._value(f"{placed.step.name}.picked_any", visit) == "no":
            return None
        effects = self._pick_effects.get(placed.step.name)
        if effects is None:
            return self.choose(items, visit)
        for quantity in effects.quantities:
            for cause in self._population.causes_of(quantity, placed.step.name):
                self._draw_cause(cause, quantity, placed, visit)
        index = self._index_of_page(effects.quantities[0], placed, visit)
        shifts = [
            self._population.shifts(quantity, self._me, index)[NO_OPTION][0]
            for quantity in effects.quantities
        ]
        if any(each.per for q in effects.quantities for each in self._population.effects_on(q)):
            # A slope gives each person another shift, and each shift takes a fit of its own.
            shifts = [round(shift, 2) for shift in shifts]
        return self._best_first(items, CHOICE_NOISE, effects.bonuses(items, shifts))[0]

    def rank(self, items: Sequence[str]) -> list[str]:
        return self._best_first(items, self._population.scenario.ranking_noise)

    def rate(self, entry: Anchor, points: Sequence[float], visit: PageVisit) -> float:
        row = self._tastes.row_of[entry.item]
        display = self._display_beside_reactions or self._run.cell.get("display", "")
        return draw_one_rating(
            liking=float(self._likings[row]),
            noise_sd=float(self._tastes.noise_sd[row]),
            task=self._population.rating_task,
            rng=self.rng,
            shown=entry.shown,
            slope=self._suggestibility + self._population.scenario.anchoring.get(display, 0),
        )

    # Answers, prices and times follow from the person's traits and the planted effects.

    def answer(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        question, section = asked.question, asked.section
        if question is self._population.screening_question and self._me.is_screened_out[0]:
            return str(screening_answer(question))
        if question is self._population.attention_check and self._me.fails_attention[0]:
            offered = list(question.options) or asked.points
            return next(answer for answer in offered if answer != str(question.expected))
        subject = section.item or ""
        if section.per_list and section.list:
            subject = visit.state["lists"][section.list - 1]["recommender"]
        if question.correct is not None:
            return self._answer_to_test(asked, visit)
        if question.type == "multiple":
            return question.joined(self._ticks(question, visit, subject))
        quantity = self._quantities.quantity_for(question.name)
        if quantity is None or quantity.compares_lists:
            return super().answer(asked, visit)
        value = self._value(question.name, visit, subject)
        if isinstance(value, str):
            if question.name in self._quantities.steering.questions:
                # An effect `where` this answer was given has to follow the way the person went.
                self._me.options[question.name] = np.array([value], object)
            return value
        if question.type == "slider":
            return str(value)
        return f"{value:.12f}" if question.decimals else _answer_that_counts_as(value, asked)

    def _answer_to_test(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        """Return the right answer or a wrong one, as the person's score on the test has it."""
        question = asked.question
        score = f"{visit.page.placed.step.name}.correct"
        if self._quantities.is_drawn(score):
            self._value(score, visit)
            is_right = self._values[f"{score}.{question.name}", visit.name, ""]
        else:
            is_right = self.rng.random() < SHARE_OF_RIGHT_ANSWERS
        correct = question.correct_answer(visit.levels)
        if not is_right:
            # How often the person has to guess must not change the page's later draws.
            guesser = Respondent(self.rng.spawn(1)[0])
            for _ in range(_TRIES_FOR_A_WRONG_ANSWER):
                guess = guesser.answer(asked, visit)
                if (guess if isinstance(correct, str) else float(guess)) != correct:
                    return guess
        return correct if isinstance(correct, str) else f"{correct:.15g}"

    def _ticks(self, question: Question, visit: PageVisit, subject: str) -> list[str]:
        """Return the options of a `multiple` question that the person ticks."""
        names = {option: f"{question.name}.{option}" for option in question.options}
        drawn = [option for option, name in names.items() if self._quantities.is_drawn(name)]
        ticked = [each for each in drawn if self._value(names[each], visit, subject) == "yes"]
        others = self._by_appeal([each for each in names if each not in drawn], question)
        count = len(ticked) + self.rng.binomial(len(others), _SHARE_OF_OPTIONS_TICKED)
        count = min(max(count, question.fewest_ticks), question.most_ticks)
        return [*ticked, *others][:count]

    def _by_appeal(self, options: list[str], question: Question) -> list[str]:
        """Order a filter's options by the liking of their items, and other options at random."""
        appeal = self.rng.gumbel(0, CHOICE_NOISE, len(options))
        column = self._quantities.steering.filter_columns.get(question.name)
        if column:
            resources = self._population.study.resources
            of_pool = self._appeal[self._tastes.rows(resources.pool)]
            only: Only = {column: FromAnswer(answer=question.name)}
            for place, option in enumerate(options):
                passes = resources.passes([only], {question.name: option})
                appeal[place] += of_pool[passes].mean() if passes.any() else -np.inf
        return [options[place] for place in np.argsort(-appeal)]

    def prefer(self, lists: Sequence[Offer], visit: PageVisit, measure: str) -> int:
        return int(np.argmax([self._value(measure, visit, offer.recommender) for offer in lists]))

    def lean(self, asked: QuestionOnPage, lists: Sequence[Offer], visit: PageVisit) -> str:
        value = self._value(asked.question.name, visit, lists[1].recommender)
        return _answer_that_counts_as(value, asked)

    def pay(self, entry: Anchor, maximum: float, visit: PageVisit) -> float:
        return min(self._value(f"{visit.page.placed.step.name}.price", visit, entry.item), maximum)

    def milliseconds_to_pick(self, visit: PageVisit) -> str:
        seconds = self.planted_seconds(visit, "pick_seconds")
        return self.milliseconds() if seconds is None else str(round(1000 * seconds))

    def planted_seconds(self, visit: PageVisit, measure: str = "seconds") -> float | None:
        """Return the time for the whole step, or None if the scenario has no scale for it."""
        name = f"{visit.page.placed.step.name}.{measure}"
        if name not in self._population.scenario.scales:
            return None
        return float(self._value(name, visit))

    def _value(self, measure: str, visit: PageVisit, subject: str = "") -> Any:
        """Return the person's value of a measure on this page, and draw it if it is new."""
        key = (measure, visit.name, subject)
        if key not in self._values:
            quantity = self._quantities.quantity_for(measure)
            assert quantity is not None
            self._draw_page(quantity, visit.page.placed, visit, subject)
        return self._values[key]

    def _draw_page(
        self, quantity: Quantity, placed: PlacedStep, visit: PageVisit, subject: str | None = None
    ) -> None:
        """Draw and remember all of a quantity's values on a page, after those that cause them."""
        for cause in self._population.causes_of(quantity, placed.step.name):
            self._draw_cause(cause, quantity, placed, visit)
        index = self._index_of_page(quantity, placed, visit, subject)
        drawn = self._population.draw_values(quantity, self._me, index, self.rng)
        self._drawn.add((quantity.name, placed.name))
        subjects = index.subject.tolist()
        for measure, values in drawn.values.items():
            for about, value in zip(subjects, values.tolist(), strict=True):
                self._values[measure, placed.name, about] = value

    def _draw_cause(
        self, name: str, outcome: Quantity, placed: PlacedStep, visit: PageVisit
    ) -> None:
        """Draw the measure `name` wherever it moves the outcome, even if it is asked later.

        Answers about the items or lists of a later page cannot be drawn, as those are not known.
        """
        quantities = self._quantities
        cause = quantities.quantity_for(name)
        assert cause is not None
        match_on = quantities.match_on(name, outcome.name)
        answers = {question: given[0] for question, given in self._me.options.items()}
        for other in quantities.placements_of(name):
            if match_on.repeat and other.for_each_repeat != placed.for_each_repeat:
                continue
            if match_on.round and other.round != placed.round:
                continue
            if cause.about and other.name != visit.name:
                continue
            levels = answers | quantities.sequence.levels_at(other, self._run.cell)
            if applies_at(other.step.when, levels) and (cause.name, other.name) not in self._drawn:
                self._draw_page(cause, other, visit)

    def _index_of_page(
        self, quantity: Quantity, placed: PlacedStep, visit: PageVisit, subject: str | None = None
    ) -> ValueIndex:
        """Return an index with an entry for each of the quantity's values on the page."""
        levels = self._quantities.sequence.levels_at(placed, self._run.cell)
        subjects = _subjects_on_page(quantity, visit)
        # A questionnaire may be about each item in one step, and about the whole in another.
        if subject is not None and subject not in subjects:
            subjects = {subject: {}}
        levels_by_subject = {about: levels | own for about, own in subjects.items()}
        return ValueIndex.for_one_page(placed, levels_by_subject)


def _subjects_on_page(quantity: Quantity, visit: PageVisit) -> dict[str, dict[str, str]]:
    """Return the lists or items that the quantity is about, each with the levels of its own."""
    state = visit.state
    if quantity.about == LIST and "lists" in state:
        recommenders = [shown["recommender"] for shown in state["lists"]]
        return {name: {RECOMMENDER: name} for name in recommenders}
    if quantity.about == ITEM and "anchors" in state:
        anchors = [Anchor(*stored) for stored in state["anchors"]]
        return {anchor.item: {ANCHOR: anchor.condition} for anchor in anchors}
    if quantity.about == ITEM and "items" in state:
        return {item: {} for item in state["items"]}
    return {"": {}}


def _answer_that_counts_as(value: float, asked: QuestionOnPage) -> str:
    """Return the answer that is measured as `value`. Reversing twice changes nothing."""
    return f"{asked.section.questionnaire.measured(asked.question, value):.0f}"
