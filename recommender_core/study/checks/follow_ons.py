"""The places at which a finding may merely follow from a fault that has been reported already.

A step with an unknown type is left out, for example. A hypothesis on its answers then seems to
name nothing, and a researcher who removed it on that advice would be misled.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.screens.recommendations.listing import QUALITIES
from recommender_core.experiment.screens.registry import screen_types
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks.questions import entry_questionnaires
from recommender_core.study.left_out import FaultyStep, FilePart, LeftOut

_RELY_ON_ENTRY = ("groups", "groups.*", "assignment.strata")
"""These name questions that are asked before assignment."""
_RELY_ON_CATALOGUE = ("options", "random", "note", "template", "listen")
"""The settings of steps that are checked against the items."""


class FollowOns:
    """A set of places. Each `_of_…` method gives some as patterns, in which * is any text."""

    def __init__(
        self, left_out: LeftOut, study: Study, sequence: Sequence, of_recommenders: list[Finding]
    ) -> None:
        """`of_recommenders` are the faults in the recommenders' own settings."""
        named = {place.split(".")[1] for place, _ in of_recommenders}
        self._faulty_recommenders = named.union(left_out.entries("recommenders"))
        self._left_out, self._study, self._sequence = left_out, study, sequence
        self._questions = {q.name for each in study.questionnaires.values() for q in each.questions}
        self._patterns = [
            *self._of_sections(),
            *self._of_catalogue(),
            *self._of_questionnaires(),
            *self._of_steps(),
            *self._of_analyses(),
        ]

    def __contains__(self, place: str) -> bool:
        """`place` is as in the plan, or a text's key. A pilot's steps count as the experiment's."""
        section, _, rest = place.partition(".")
        if section == "questions" and self._lacks_unnamed_questions:
            return rest.partition(".")[0] not in self._questions or self._matches(place)
        return self._matches(place) or (section == "pilot" and self._matches(f"steps.{rest}"))

    def _matches(self, place: str) -> bool:
        return any(fnmatchcase(place, pattern) for pattern in self._patterns)

    @property
    def _lacks_unnamed_questions(self) -> bool:
        return any(
            FilePart("questions") in parts for parts in self._left_out.questionnaires.values()
        )

    @property
    def _has_faulty_entry(self) -> bool:
        faulty = self._left_out.questionnaires.keys() & entry_questionnaires(self._sequence)
        return bool(faulty) or any(step.is_before_assignment for step in self._left_out.steps)

    def _of_sections(self) -> Iterator[str]:
        left_out = self._left_out
        for key, entry in left_out.parts:
            if entry:
                yield f"{key}.{entry}"
            elif key not in ("steps", "hypotheses"):
                yield from (key, f"{key}.*")
        if left_out.lacks("panel"):
            yield "prolific"
        if left_out.lacks("steps"):
            yield "*"
        if left_out.lacks("recommenders"):
            yield from ("factors.recommender", "steps.*.recommender", "steps.*.lists")
        if left_out.lacks("factors", "recommender"):
            yield "steps.*.recommender"
            yield from (f"recommenders.{name}" for name in self._study.plan.recommenders)
        for screen in self._sequence.screens:
            if left_out.lacks("recommenders") or self._faulty_recommenders & {*screen.recommenders}:
                yield f"steps.{screen.name}.note"
        if len(self._study.texts) < len(self._study.plan.languages):
            yield "steps.*.terms.*"
        if self._has_faulty_entry:
            yield from _RELY_ON_ENTRY

    def _of_catalogue(self) -> Iterator[str]:
        if not self._study.catalogue.ids:
            yield from (f"steps.*.{setting}" for setting in _RELY_ON_CATALOGUE)
            yield from (f"steps.{s.name}" for s in self._sequence.screens if s.recommenders)
            yield from ("recommenders.*.column", "recommenders.*.rerank.on")

    def _of_questionnaires(self) -> Iterator[str]:
        for name, parts in self._left_out.questionnaires.items():
            yield f"questionnaires.{name}.*"
            yield from (f"questions.{part.entry}.*" for part in parts if part.entry)
            for step in self._sequence.steps:
                if name in self._sequence.asked_in(step):
                    yield f"steps.{step.name}.template"

    def _of_steps(self) -> Iterator[str]:
        for step in self._left_out.steps:
            yield from _in_the_step_itself(step)
            yield from self._seemingly_unused(step)
            yield from self._in_other_steps(step)

    def _seemingly_unused(self, step: FaultyStep) -> Iterator[str]:
        """The step may have been all that a factor changes, or all that shows a recommender."""
        plan = self._study.plan
        types = [screen_types()[step.type]] if step.type else screen_types().values()
        followed = {name for screen in types for name in screen.follows_factor}
        for name, factor in plan.factors.items():
            if step.words & {name, *factor.levels} or name in followed:
                yield f"factors.{name}"
        yield from (f"recommenders.{name}" for name in plan.recommenders)
        if step.is_dropped:
            yield "quality.*"
        if (
            step.is_before_assignment
        ):  # A questionnaire of it that screens out seems to be asked too late.
            yield "steps"

    def _in_other_steps(self, step: FaultyStep) -> Iterator[str]:
        """They may need its picks, its ratings, its scale, its list, or the items it leaves."""
        screens = self._sequence.screens
        for screen in screens:
            place = f"steps.{screen.name}"
            is_personal = screen.needs or screen.items_avoid or screen.recommenders
            if is_personal and step.type in (None, "choices", "ratings"):
                yield place
            if step.type == "ratings" and (screen.displays or screen.type == "ratings"):
                yield f"{place}.*"
            if step.is_dropped and getattr(screen.settings, "of", None) in step.words:
                yield f"{place}.of"
        if step.is_dropped and not any(screen.provides for screen in screens):
            yield "steps.*.note"  # {because} needs picks or ratings.

    def _of_analyses(self) -> Iterator[str]:
        plan = self._study.plan
        for hypothesis in plan.hypotheses:
            if self._compares_something_faulty(hypothesis):
                yield f"hypotheses.{hypothesis.name}.compare"
            if any(map(self._is_uncertain, hypothesis.measures)):
                yield f"hypotheses.{hypothesis.name}.*"
        if any(map(self._is_uncertain, [*plan.analysis.outcomes, *plan.analysis.covariates])):
            yield "analysis.*"

    def _compares_something_faulty(self, hypothesis: Hypothesis) -> bool:
        others = hypothesis.compare.keys() - self._study.plan.factors.keys()
        return any(self._left_out.lacks("factors", n) or self._has_faulty_entry for n in others)

    def _is_uncertain(self, name: str) -> bool:
        """Whether a faulty part may record the measure of this name, or bear on where it is."""
        study, left_out = self._study, self._left_out
        step_name, _, last = name.rpartition(".")
        step_name = step_name.partition(".")[0]
        holders = {
            holder
            for holder, questionnaire in study.questionnaires.items()
            if last in (holder, *(question.name for question in questionnaire.questions))
        }
        for step in left_out.steps:
            names = {step.name} if "name" in step.words else {step.name, *step.words}
            if step_name in names or step.words & holders:
                return True
        if study.plan.measures_named(name):
            return False
        if not step_name and any(step.keys & {"ask", "ask_each"} for step in left_out.steps):
            return True
        if step_name and self._follows_from_something_faulty(step_name, last):
            return True
        return any(
            last == holder or parts & {FilePart("questions"), FilePart("questions", last)}
            for holder, parts in left_out.questionnaires.items()
            if not step_name or self._asks(step_name, holder)
        )

    def _asks(self, step_name: str, questionnaire: str) -> bool:
        steps = (step for step in self._sequence.steps if step.name == step_name)
        return any(questionnaire in self._sequence.asked_in(step) for step in steps)

    def _follows_from_something_faulty(self, step_name: str, measure: str) -> bool:
        """Which measures a step has depends on the catalogue and the recommenders."""
        screens = [screen for screen in self._sequence.screens if screen.name == step_name]
        if not any(screen.items_shown or screen.items_to_choose_from for screen in screens):
            return False
        lacks_recommenders = self._left_out.lacks("recommenders") or self._faulty_recommenders
        return not self._study.catalogue.ids or bool(lacks_recommenders and measure in QUALITIES)


def _in_the_step_itself(step: FaultyStep) -> Iterator[str]:
    own = f"steps.{step.name}"
    yield own
    for key in ["*"] if step.is_dropped else step.keys:
        yield from (f"{own}.{key}", f"{own}.{key}.*")
    if "text" in step.keys:
        yield f"{own}.terms.*"
    if "ask" in step.keys:
        yield f"{own}.template"
