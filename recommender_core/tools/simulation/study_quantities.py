"""Find the quantities of a study, and the quantity from which each of its measures is drawn.

A *measure* is a value that a step records, under the name that hypotheses use. Several measures
can share a quantity, as a score and its questions do. Some have none, such as a list's diversity,
because the person does not decide them.
"""

import math
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from recommender_core.experiment.measures import measures_of
from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend, recorded_measures
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Measure, measures_named
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.plan.timeline import PlacedStep
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.parts.picks import NO_YES
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence, declared_settings
from recommender_core.study import Study
from recommender_core.tools.simulation.likert import (
    CorrectAnswersQuantity,
    ListComparisonQuantity,
    ScoreQuantity,
)
from recommender_core.tools.simulation.quantities import (
    ITEM,
    LIST,
    ListPickQuantity,
    NumberQuantity,
    PickedNumberQuantity,
    PriceQuantity,
    Quantity,
    ScaledQuantity,
    SingleChoiceQuantity,
    SliderQuantity,
    TimeQuantity,
)
from recommender_core.tools.simulation.rounds import round_by_round
from recommender_core.tools.simulation.scenario import Effect
from recommender_core.tools.simulation.steering import Steering
from recommender_core.tools.simulation.value_index import MatchOn

_LONGEST_SECONDS_PER_PAGE = 3600.0
_SETTINGS_THAT_SHAPE_A_LIST = (
    "recommender",
    "length",
    "fresh",
    "react",
    "learn",
    "controls",
    "more",
)


class StudyQuantities:
    """StudyQuantities hold the quantities of one study, and look them up by a measure's name."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.sequence = Sequence(study.plan, study.mode)
        self.steering = Steering(self.sequence)
        self.hypotheses = study.plan.hypotheses
        self._measures = study.plan.measures
        if study.mode == PILOT:
            self.hypotheses = ()
            self._measures = measures_of(self.sequence, study.questionnaires, study)
        # These are asked for with every simulated answer, so they are remembered.
        self.measures_named = cache(self._measures_named)
        self.quantity_for = cache(self._quantity_for)
        self.steps_of = cache(self._steps_of)
        self.rounds_of = cache(self._rounds_of)
        self.match_on = cache(self._match_on)
        self.drawn_name = cache(self._drawn_name)
        self.count_averaged = cache(self._count_averaged)
        self.by_name: dict[str, Quantity] = {}
        """The quantities, in the order in which the study first records them."""
        for name in dict.fromkeys(measure.name for measure in self._measures):
            measures = self.measures_named(name)
            if self._quantity_name(measures[0]) != name:
                continue
            if quantity := self._make_quantity(measures):
                self.by_name[name] = quantity

    def _measures_named(self, name: str) -> list[Measure]:
        """Return the measures that a name stands for, one for each step that records it."""
        return measures_named(name, self._measures)

    def _quantity_for(self, name: str) -> Quantity | None:
        """Return the quantity that a measure is drawn from. For a score's question, the score."""
        measures = self.measures_named(name)
        quantity = self.by_name.get(self._quantity_name(measures[0])) if measures else None
        if quantity and quantity.compares_lists and not any(each.per_list for each in measures):
            return None  # These questions compare lists only in another step.
        return quantity

    def _steps_of(self, name: str) -> frozenset[str]:
        """Return the names of the steps that record a measure."""
        return frozenset(measure.step for measure in self.measures_named(name))

    def placements_of(self, name: str) -> list[PlacedStep]:
        """Return the places in the timeline at which somebody may give a measure."""
        return [
            placed
            for placed in self.sequence.placed
            if placed.step.name in self.steps_of(name)
            and (not placed.round or _is_shown_in_its_round(placed))
        ]

    def _rounds_of(self, name: str) -> tuple[int, ...]:
        """Return the rounds in which a measure is recorded. Outside rounds there are none."""
        return tuple(sorted({placed.round for placed in self.placements_of(name)} - {0}))

    def is_trend(self, hypothesis: Hypothesis) -> bool:
        """Return whether a hypothesis is about a slope on the round."""
        return is_trend(hypothesis, self.study.plan)

    def goes_by_round(self, effect: Effect) -> bool:
        """Return whether an effect is a trend. Without rounds, a question may be named `round`."""
        return effect.per == ROUND and self.study.plan.has_rounds

    def with_trends_as_shifts(self, effects: Iterable[Effect]) -> list[Effect]:
        """Return the effects with a shift for each round in place of each trend."""
        found: list[Effect] = []
        for effect in effects:
            if self.goes_by_round(effect):
                found += round_by_round(effect, self.rounds_of(effect.outcome))
            else:
                found.append(effect)
        return found

    def steers(self, name: str) -> bool:
        """Return whether a measure is, or is drawn together with, an answer that steers."""
        quantity = self.quantity_for(name)
        questions = {measure.question for measure in self.measures_named(name)}
        if isinstance(quantity, ScoreQuantity):
            questions.update(question.name for question in quantity.questions)
        return not self.steering.questions.isdisjoint(questions)

    def _match_on(self, one: str, other: str) -> MatchOn:
        """Return whether a person's values of two measures pair up by repeat, round and subject."""
        repeated_for = self.repeated_for(one)
        about = self.about(one)
        return MatchOn(
            repeat=bool(repeated_for) and repeated_for == self.repeated_for(other),
            round=bool(self.rounds_of(one) and self.rounds_of(other)),
            subject=bool(about) and about == self.about(other),
        )

    def _count_averaged(self, name: str, outcome: str) -> tuple[int, int, int]:
        """Return how many repeats, rounds and values per page go with one value of an outcome."""
        match_on = self.match_on(name, outcome)
        return (
            1 if match_on.repeat else self._count_repeats(name),
            1 if match_on.round else len(self.rounds_of(name)) or 1,
            1 if match_on.subject else self.count_per_page(name),
        )

    def _count_repeats(self, name: str) -> int:
        """Return how many `for_each` repeats the measure's first step has, or else 1."""
        return math.prod(len(self.factor_levels[factor]) for factor in self.repeated_for(name))

    def count_per_page(self, name: str) -> int:
        """Return the most values of a measure that one page records."""
        screens = [screen for screen in self.sequence.screens if screen.name in self.steps_of(name)]
        if self.about(name) == LIST:
            return int(screens[0].settings.shown)
        return max(1, *(screen.item_use.shown for screen in screens)) if self.about(name) else 1

    def is_drawn(self, name: str) -> bool:
        """Return whether a measure is drawn from a trait. If not, only the screens can give it."""
        quantity = self.quantity_for(name)
        return quantity is not None and not isinstance(quantity, PickedNumberQuantity)

    def factors_of(self, name: str) -> set[str]:
        """Return the factors that have a level wherever a measure is recorded."""
        if self.steps_of(name) <= self.sequence.untreated:
            return set()
        varied = [factor for measure in self.measures_named(name) for factor in measure.varied]
        if self.rounds_of(name):
            varied.append(ROUND)
        return {*self.study.factors, *self.repeated_for(name), *varied}

    def _drawn_name(self, name: str) -> str:
        """Return the name under which a measure is drawn.

        That is the name of its quantity, or STEP.QUANTITY if the measure is that of one step only.
        """
        quantity = self.quantity_for(name)
        if quantity is None:
            return name
        if self.steps_of(name) == set(quantity.steps):
            return quantity.name
        in_one_step = f"{self.measures_named(name)[0].step}.{quantity.name}"
        # The step may have a measure of its own by that name, such as `offer.diversity`.
        return in_one_step if self.quantity_for(in_one_step) is quantity else name

    def repeated_for(self, name: str) -> tuple[str, ...]:
        """Return the within factors of the block that records a measure, if a block does."""
        steps = self.steps_of(name)
        return next(placed.for_each for placed in self.sequence.placed if placed.step.name in steps)

    def about(self, name: str) -> str:
        """Return LIST or ITEM if a page records the measure for each of those, or else ""."""
        measure = self.measures_named(name)[0]
        if measure.per_list:
            return LIST
        return ITEM if measure.per_item else ""

    @property
    def named_by_hypotheses(self) -> list[str]:
        """The names of the measures that any hypothesis reads."""
        plan = self.study.plan
        names = [name for each in self.hypotheses for name in recorded_measures(each, plan)]
        return list(dict.fromkeys(names))

    @cached_property
    def single_choices(self) -> dict[str, SingleChoiceQuantity]:
        return {
            name: quantity
            for name, quantity in self.by_name.items()
            if isinstance(quantity, SingleChoiceQuantity)
        }

    @cached_property
    def scaled(self) -> dict[str, ScaledQuantity]:
        return {
            name: quantity
            for name, quantity in self.by_name.items()
            if isinstance(quantity, ScaledQuantity)
        }

    @cached_property
    def factor_levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of all factors, also of those that vary among a step's lists or items."""
        found = {}
        if self.study.mode != PILOT:
            found = self.study.factors | self.study.plan.within
        for measure in self._measures:
            for factor, levels in measure.varied.items():
                found[factor] = tuple(dict.fromkeys([*found.get(factor, ()), *levels]))
        return found

    @cached_property
    def factors_that_keep_the_list(self) -> set[str]:
        """The factors at all of whose levels a person would be recommended the same items."""
        plan = self.study.plan
        change_the_list = {RECOMMENDER, ROUND} if plan.has_rounds else {RECOMMENDER}
        for step in self.sequence.steps:
            settings = declared_settings(step, plan.factors)
            # A step that gathers preferences changes what the recommenders learn.
            gathering = [screen for screen in self.sequence.variants(step) if screen.provides]
            if gathering:
                change_the_list.update(step.when)
            if any(not screen.recommenders for screen in gathering):
                change_the_list.update(factors_in(settings))
            shaping = [settings.get(key) for key in _SETTINGS_THAT_SHAPE_A_LIST]
            change_the_list.update(factors_in(shaping))
        return plan.factors.keys() - change_the_list

    def _question(self, measure: Measure) -> Question | None:
        """Return the question that a questionnaire's measure records, or None for its score."""
        questions = self.study.questionnaires[str(measure.questionnaire)].questions
        return next((question for question in questions if question.name == measure.question), None)

    def _quantity_name(self, measure: Measure) -> str:
        """Return the score's name for a question that is part of one, or else the measure's."""
        if measure.questionnaire is None:
            return measure.name
        questionnaire = self.study.questionnaires[measure.questionnaire]
        if questionnaire.score and self._question(measure) in questionnaire.scored:
            return measure.questionnaire
        return measure.name

    def _make_quantity(self, measures: list[Measure]) -> Quantity | None:
        """Make the quantity for the measures of one name, if the person decides them."""
        measure = measures[0]
        steps = tuple(each.step for each in measures)
        screens = [screen for screen in self.sequence.screens if screen.name in steps]
        placements = [placed for placed in self.sequence.placed if placed.step.name in steps]
        analysis = self.study.plan.analysis
        is_read_by_papers = measure.name in (*analysis.outcomes, *analysis.covariates)
        common: dict[str, Any] = {
            "name": measure.name,
            "steps": steps,
            "is_repeated": len(placements) > 1 or measure.per_list,
            "runs": self._count_runs(measure, placements),
            "about": self.about(measure.name),
            "items": self.count_per_page(measure.name) if measure.per_item else 1,
            "is_averaged": is_read_by_papers or not self.hypotheses,
            "before_assignment": set(steps) <= self.sequence.untreated,
        }
        if measure.type == "pick" and measure.per_list:
            recommenders = measure.varied[RECOMMENDER]
            lists = screens[0].settings.shown
            return ListPickQuantity(lists=lists, recommenders=recommenders, **common)
        if measure.questionnaire:
            return self._make_answer_quantity(measure, screens[0], common)
        if measure.name == f"{measure.step}.correct":
            return self._make_test_quantity(screens, common)
        quantity = _make_step_quantity(measure, screens, common)
        # A bonus on one pick would move the later lists too, and so miss the wanted size.
        if isinstance(quantity, PickedNumberQuantity) and self.steering.lists_respond:
            return None
        return quantity

    def _count_runs(self, measure: Measure, placements: list[PlacedStep]) -> int:
        """Return how many series of rounds a person can have with this measure."""
        repeats = [placed.for_each_repeat or 1 for placed in placements if placed.round]
        lists = len(self.study.plan.recommenders) if measure.per_list else 1
        return max(repeats, default=0) * lists

    def _make_test_quantity(
        self, screens: list[Screen[Any]], common: dict[str, Any]
    ) -> Quantity | None:
        """Make the quantity for a step's right answers, if everybody gets the same questions."""
        tests = [
            [
                (ask, question.name)
                for ask in screen.asks
                for question in self.study.questionnaires[ask.questionnaire].questions
                if question.correct is not None
            ]
            for screen in screens
        ]
        test = max(tests, key=len)
        is_the_same = all(other in ([], test) for other in tests)
        if not (test and is_the_same) or any(ask.per_item for ask, _ in test):
            return None
        return CorrectAnswersQuantity(
            bounds=(0, len(test)),
            questionnaire=self.study.questionnaires[test[0][0].questionnaire],
            questions=tuple(self.study.questions[name] for _, name in test),
            points=2,
            multiplier=len(test),
            **common,
        )

    def _options_drawn(self, question: Question) -> list[str]:
        """Return the options of a `multiple` question that are ticked independently of each other.

        The others are left to meet the question's limits, or to follow the person's tastes.
        """
        is_free = question.fewest_ticks == 0 and question.most_ticks == len(question.options)
        if is_free and question.name not in self.steering.filter_columns:
            return list(question.options)
        measures = [m for name in self.named_by_hypotheses for m in self.measures_named(name)]
        tested = {measure.ticked for measure in measures if measure.question == question.name}
        most = min(question.most_ticks, len(question.options) - question.fewest_ticks)
        return [each for each in question.options if each in tested] if len(tested) <= most else []

    def _make_answer_quantity(
        self, measure: Measure, screen: Screen[Any], common: dict[str, Any]
    ) -> Quantity | None:
        """Make the quantity for a question or a score. `common` has the fields of any Quantity."""
        questionnaire = self.study.questionnaires[str(measure.questionnaire)]
        question = self._question(measure)
        if question and (question.is_attention_check or question.correct is not None):
            return None
        if question and question.type == "multiple":
            if measure.ticked not in self._options_drawn(question):
                return None
            return SingleChoiceQuantity(options=NO_YES, eligible=NO_YES, counted="yes", **common)
        if question and question.type == "slider":
            bounds = (question.lowest, question.highest)
            return SliderQuantity(bounds=bounds, step=question.step, **common)
        if question and question.type == "choice":
            options = tuple(question.options)
            return SingleChoiceQuantity(
                options=options,
                eligible=tuple(question.eligible_options),
                counted="yes" if set(options) == set(NO_YES) else options[0],
                **common,
            )
        if question and question.type == "number":
            low, high = question.eligible_range
            if question.decimals:
                return NumberQuantity(bounds=(low, high), **common)
            return NumberQuantity(bounds=(math.ceil(low), math.floor(high)), decimals=0, **common)
        questions = (question,) if question else tuple(questionnaire.scored)
        points = max(map(questionnaire.points_of, questions))
        multiplier = len(questions) if questionnaire.score == "sum" else 1
        compares_lists = measure.per_list and measure.questionnaire in screen.settings.ask
        kind = ListComparisonQuantity if compares_lists else ScoreQuantity
        return kind(
            bounds=(multiplier, multiplier * points),
            questionnaire=questionnaire,
            questions=questions,
            points=points,
            multiplier=multiplier,
            **common,
        )


def _is_shown_in_its_round(placed: PlacedStep) -> bool:
    return ROUND not in placed.step.when or str(placed.round) in placed.step.when[ROUND]


def _make_step_quantity(
    measure: Measure, screens: list[Screen[Any]], common: dict[str, Any]
) -> Quantity | None:
    """Make the quantity for a step's own measure, such as STEP.price, if the simulator has one."""
    match measure.name.split(".", 2)[1:]:
        case ["seconds" | "pick_seconds"]:
            pages = max(screen.pages for screen in screens)
            longest = pages * _LONGEST_SECONDS_PER_PAGE
            return TimeQuantity(bounds=(1, longest), pages=pages, **common)
        case ["price"]:
            maximum = min(screen.settings.maximum for screen in screens)
            per_item: dict[str, Any] = common | {"is_averaged": False}
            return PriceQuantity(bounds=(0, maximum), **per_item)
        case ["picked_any"]:
            return SingleChoiceQuantity(options=NO_YES, eligible=NO_YES, counted="yes", **common)
        case ["picked_position"]:
            return PickedNumberQuantity(column=None, is_share=False, **common)
        case ["picked", column]:
            is_share = measure.type == "choice"
            return PickedNumberQuantity(column=column, is_share=is_share, **common)
    return None


@lru_cache(maxsize=2)
def quantities_of(study: Study) -> StudyQuantities:
    return StudyQuantities(study)
