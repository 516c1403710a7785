"""Which quantity lies behind each measure of a study."""

import math
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache, partial
from typing import Any

from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure, measures_named
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.recommendations.picking import NO_YES
from recommender_core.experiment.screens.sequence import Sequence, settings_of
from recommender_core.study import Study
from recommender_core.study.measures import measures_of
from recommender_core.tools.simulation import quantities as kinds
from recommender_core.tools.simulation.quantities import Quantity

_LONGEST_SECONDS = 3600.0
_OF_THE_RECOMMENDERS = ("diversity", "popularity", "utility", "predicted", "shown", "picked")
_SHAPE_A_LIST = ("recommender", "length", "fresh")


class Recorded:
    """A measure without a quantity, such as a list's diversity, is not the person's to give."""

    def __init__(self, study: Study) -> None:
        self.study, self.sequence = study, Sequence(study.plan, study.mode)
        self.hypotheses = study.plan.hypotheses
        self._measures = study.plan.measures
        if study.mode == PILOT:
            self.hypotheses = ()
            self._measures = measures_of(self.sequence, study.questionnaires, study)
        self.measures = cache(partial(measures_named, measures=self._measures))
        self.behind = cache(self._behind)
        self.shared_keys = cache(self._shared_keys)
        self.questions = [
            question
            for name in self.sequence.questionnaires
            for question in study.questionnaires[name].questions
        ]
        self.quantities: dict[str, Quantity] = {}
        for name in dict.fromkeys(measure.name for measure in self._measures):
            if self._owner(self.measures(name)[0]) == name:
                quantity = self._quantity(self.measures(name))
                self.quantities |= {name: quantity} if quantity else {}

    def steps_of(self, name: str) -> set[str]:
        return {measure.step for measure in self.measures(name)}

    def _behind(self, name: str) -> Quantity | None:
        """A scale's question stands for its scale."""
        measures = self.measures(name)
        return self.quantities.get(self._owner(measures[0])) if measures else None

    def source_of(self, name: str) -> str:
        """The name under which a measure is drawn: its quantity's, with any step that it names."""
        quantity, measures = self.behind(name), self.measures(name)
        if quantity is None:
            return name
        if self.steps_of(name) == set(quantity.steps):
            return quantity.name
        in_one_step = f"{measures[0].step}.{quantity.name}"
        # The step may have a measure of its own by that name, such as `offer.diversity`.
        return in_one_step if self.behind(in_one_step) is quantity else name

    def for_each_of(self, name: str) -> tuple[str, ...]:
        steps = self.steps_of(name)
        return next(p.for_each for p in self.sequence.placed if p.step.name in steps)

    def about(self, name: str) -> str:
        measure = self.measures(name)[0]
        return kinds.LIST if measure.per_list else kinds.ITEM if measure.per_item else ""

    def _shared_keys(self, one: str, other: str) -> tuple[bool, bool]:
        """Whether the values of two measures pair up by repeat, and by item or list."""
        by_repeat = self.for_each_of(one) == self.for_each_of(other) != ()
        return by_repeat, self.about(one) == self.about(other) != ""

    @property
    def named_by_hypotheses(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.hypotheses for name in each.measures))

    @cached_property
    def single_choices(self) -> dict[str, kinds.SingleChoice]:
        return {n: q for n, q in self.quantities.items() if isinstance(q, kinds.SingleChoice)}

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of all factors, with those that vary among the lists or items of a step."""
        plan = self.study.plan
        found = {} if self.study.mode == PILOT else self.study.factors | plan.within
        for measure in self._measures:
            for factor, levels in measure.varied.items():
                found[factor] = tuple(dict.fromkeys([*found.get(factor, ()), *levels]))
        return found

    @property
    def leave_lists_alone(self) -> set[str]:
        """The factors at whose levels a person would get the same items."""
        plan, shaping = self.study.plan, {RECOMMENDER}
        for step in self.sequence.steps:
            settings = settings_of(step, plan.factors)
            if any(screen.provides for screen in self.sequence.variants(step)):
                shaping |= {*step.when, *factors_in(settings)}
            shaping |= set(factors_in([settings.get(key) for key in _SHAPE_A_LIST]))
        return plan.factors.keys() - shaping

    def _question(self, measure: Measure) -> Question | None:
        return next((q for q in self.questions if q.name == measure.question), None)

    def _owner(self, measure: Measure) -> str:
        if measure.questionnaire is None:
            return measure.name
        questionnaire = self.study.questionnaires[measure.questionnaire]
        is_part = questionnaire.score and self._question(measure) in questionnaire.scored
        return measure.questionnaire if is_part else measure.name

    def _screens(self, measures: list[Measure]) -> Iterator[Screen[Any]]:
        steps = {measure.step for measure in measures}
        return (screen for screen in self.sequence.screens if screen.name in steps)

    def _quantity(self, measures: list[Measure]) -> Quantity | None:
        measure, screens = measures[0], list(self._screens(measures))
        steps, analysis = tuple(m.step for m in measures), self.study.plan.analysis
        times = sum(placed.step.name in steps for placed in self.sequence.placed)
        common: dict[str, Any] = {
            "name": measure.name,
            "steps": steps,
            "repeated": times > 1 or measure.per_list,
            "about": self.about(measure.name),
            "items": max(1, *(s.items_shown for s in screens)) if measure.per_item else 1,
            "averaged": not self.hypotheses
            or measure.name in (*analysis.outcomes, *analysis.covariates),
            "at_entry": set(steps) <= self.sequence.untreated,
        }
        if measure.type == "pick" and measure.per_list:
            lists = screens[0].settings.shown
            return kinds.ListPick(lists=lists, recommenders=measure.varied[RECOMMENDER], **common)
        if measure.questionnaire:
            return self._answer(measure, screens[0], common)
        return self._of_step(measure, screens, common)

    def _answer(
        self, measure: Measure, screen: Screen[Any], common: dict[str, Any]
    ) -> Quantity | None:
        questionnaire = self.study.questionnaires[str(measure.questionnaire)]
        question = self._question(measure)
        if question and question.is_attention_check:
            return None
        if question and question.type == "choice":
            options, eligible = tuple(question.options), tuple(question.eligible_options)
            counted = "yes" if set(options) == set(NO_YES) else options[0]
            return kinds.SingleChoice(options=options, eligible=eligible, counted=counted, **common)
        if question and question.type == "number":
            low, high = question.eligible_range
            if question.decimals:
                return kinds.Number(bounds=(low, high), **common)
            return kinds.Number(bounds=(math.ceil(low), math.floor(high)), decimals=0, **common)
        questions = (question,) if question else tuple(questionnaire.scored)
        points = max(map(questionnaire.points_of, questions))
        summed = len(questions) if questionnaire.score == "sum" else 1
        is_lean = measure.per_list and measure.questionnaire in screen.settings.ask
        return (kinds.Lean if is_lean else kinds.ScoreQuantity)(
            bounds=(summed, summed * points),
            questionnaire=questionnaire,
            questions=questions,
            points=points,
            summed=summed,
            **common,
        )

    def _of_step(
        self, measure: Measure, screens: list[Screen[Any]], common: dict[str, Any]
    ) -> Quantity | None:
        match measure.name.split(".", 2)[1:]:
            case ["seconds" | "pick_seconds"]:
                pages = max(screen.pages for screen in screens)
                return kinds.Seconds(bounds=(1, pages * _LONGEST_SECONDS), pages=pages, **common)
            case ["price"]:
                maximum = min(screen.settings.maximum for screen in screens)
                per_item: dict[str, Any] = common | {"averaged": False}
                return kinds.PriceQuantity(bounds=(0, maximum), **per_item)
            case ["picked_any"]:
                return kinds.SingleChoice(options=NO_YES, eligible=NO_YES, counted="yes", **common)
            case ["picked_position"]:
                return kinds.PickedNumber(column=None, is_share=False, **common)
            case ["picked", column]:
                is_share = measure.type == "choice"
                return kinds.PickedNumber(column=column, is_share=is_share, **common)
        return None


def why_not_given(name: str) -> str:
    """Of a measure that has no quantity."""
    if name.rpartition(".")[2] in _OF_THE_RECOMMENDERS:
        return f"`{name}` follows from the recommenders themselves"
    return f"the simulator has no model of `{name}`"


@lru_cache(maxsize=2)
def recorded_by(study: Study) -> Recorded:
    return Recorded(study)
