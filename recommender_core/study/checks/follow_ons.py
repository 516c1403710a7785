"""Find the places at which a finding may merely follow from a fault that is reported already.

A step with an unknown type is left out, for example. A hypothesis on its answers then seems to
name nothing, and a researcher who removed it on that advice would be misled.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.hypotheses import Hypothesis, recorded_measures
from recommender_core.experiment.screens.parts.recommended_lists import QUALITIES
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.step_types import settings_types
from recommender_core.study.checks.questions import entry_questionnaires
from recommender_core.study.left_out import FaultyStep, FilePart, LeftOut

_PLACES_THAT_NAME_ENTRY_QUESTIONS = ("groups", "groups.*", "assignment.strata")
_SETTINGS_CHECKED_AGAINST_ITEMS = ("options", "random", "note", "template", "listen")


class FollowOns:
    """Hold the places at which findings are held back. Test for a place with `in`.

    Each method `_spoilt_by_…` yields some of the places as patterns, in which * is any text.
    """

    def __init__(
        self,
        left_out: LeftOut,
        study: Study,
        sequence: Sequence,
        recommender_findings: list[Finding],
        needs_items: bool,
    ) -> None:
        self._left_out = left_out
        self._study = study
        self._sequence = sequence
        self._faulty_recommenders = {place.split(".")[1] for place, _ in recommender_findings}
        self._faulty_recommenders.update(left_out.entries("recommenders"))
        self._patterns = [
            *self._spoilt_by_sections(),
            *(self._spoilt_by_catalogue() if needs_items else ()),
            *self._spoilt_by_questionnaires(),
            *self._spoilt_by_steps(),
            *self._spoilt_by_uncertain_measures(),
        ]

    def __contains__(self, place: str) -> bool:
        """Test a place in the plan, or a text's key. A pilot's steps count as the experiment's."""
        section, _, rest = place.partition(".")
        if section == "questions" and self._may_be_lost_question(rest.partition(".")[0]):
            return True
        if section == "pilot" and self._matches(f"steps.{rest}"):
            return True
        return self._matches(place)

    def _matches(self, place: str) -> bool:
        return any(fnmatchcase(place, pattern) for pattern in self._patterns)

    def _may_be_lost_question(self, name: str) -> bool:
        """Tell whether the name could be that of a question whose own name was unreadable."""
        lost = self._left_out.questionnaires.values()
        if not any(FilePart("questions") in parts for parts in lost):
            return False
        for questionnaire in self._study.questionnaires.values():
            if any(question.name == name for question in questionnaire.questions):
                return False
        return True

    def _has_faulty_entry(self) -> bool:
        """Tell whether a step or a questionnaire before assignment is faulty."""
        if any(step.is_before_assignment for step in self._left_out.steps):
            return True
        return bool(self._left_out.questionnaires.keys() & entry_questionnaires(self._sequence))

    def _spoilt_by_sections(self) -> Iterator[str]:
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
            shows_faulty_one = self._faulty_recommenders.intersection(screen.recommenders)
            if shows_faulty_one or left_out.lacks("recommenders"):
                yield f"steps.{screen.name}.note"
        if len(self._study.texts) < len(self._study.plan.languages):  # A file was unreadable.
            yield "steps.*.terms.*"
        if self._has_faulty_entry():
            yield from _PLACES_THAT_NAME_ENTRY_QUESTIONS

    def _spoilt_by_catalogue(self) -> Iterator[str]:
        if self._study.catalogue.ids:
            return
        yield from (f"steps.*.{setting}" for setting in _SETTINGS_CHECKED_AGAINST_ITEMS)
        yield from ("recommenders.*.column", "recommenders.*.rerank.on", "*.only")
        for screen in self._sequence.screens:
            if screen.recommenders:
                yield f"steps.{screen.name}"

    def _spoilt_by_questionnaires(self) -> Iterator[str]:
        for name, parts in self._left_out.questionnaires.items():
            yield f"questionnaires.{name}.*"
            yield from (f"questions.{part.entry}.*" for part in parts if part.entry)
            yield from (f"steps.{step}.template" for step in self._steps_asking(name))

    def _steps_asking(self, questionnaire: str) -> list[str]:
        sequence = self._sequence
        return [step.name for step in sequence.steps if questionnaire in sequence.asked_in(step)]

    def _spoilt_by_steps(self) -> Iterator[str]:
        for step in self._left_out.steps:
            yield from _places_in_faulty_step(step)
            yield from self._places_that_seem_unused(step)
            yield from self._places_in_dependent_steps(step)

    def _places_that_seem_unused(self, step: FaultyStep) -> Iterator[str]:
        """Yield the factors, recommenders and rules that only the faulty step may have used."""
        plan = self._study.plan
        followed_factors: set[str] = set()
        for step_type, settings_class in settings_types().items():
            if step.type in (None, step_type):
                followed_factors.update(settings_class.follows_factor)
        for name, factor in plan.factors.items():
            if step.words & {name, *factor.levels} or name in followed_factors:
                yield f"factors.{name}"
        yield from (f"recommenders.{name}" for name in plan.recommenders)
        if step.is_dropped:
            yield "quality.*"
        if step.is_before_assignment:
            yield "steps"  # Its questionnaire may screen out, and would seem to be asked too late.

    def _places_in_dependent_steps(self, step: FaultyStep) -> Iterator[str]:
        """Yield the places in steps that may need the faulty step's picks, ratings or items."""
        screens = self._sequence.screens
        for screen in screens:
            place = f"steps.{screen.name}"
            is_personal = screen.needs or screen.item_use.avoids or screen.recommenders
            if is_personal and step.type in (None, "choices", "ratings", "favourites"):
                yield place
            if step.type == "ratings" and (screen.displays or screen.type == "ratings"):
                yield f"{place}.*"  # These take their rating scale from it.
            if step.is_dropped and getattr(screen.settings, "of", None) in step.words:
                yield f"{place}.of"
        if step.is_dropped and not any(screen.provides for screen in screens):
            yield "steps.*.note"  # {because} needs picks or ratings.

    def _spoilt_by_uncertain_measures(self) -> Iterator[str]:
        plan = self._study.plan
        for hypothesis in plan.hypotheses:
            if self._compares_something_faulty(hypothesis):
                yield f"hypotheses.{hypothesis.name}.compare"
            if any(map(self._is_uncertain, recorded_measures(hypothesis, plan))):
                yield f"hypotheses.{hypothesis.name}.*"
        for name in {*plan.labels.measures, *plan.labels.levels}:
            # A faulty step may also have varied it over its items, or asked it in the pilot.
            if self._is_uncertain(name) or self._left_out.steps or self._left_out.lacks("pilot"):
                yield from (f"measures.{name}", f"measures.{name}.*")
        if any(map(self._is_uncertain, [*plan.analysis.outcomes, *plan.analysis.covariates])):
            yield "analysis.*"

    def _compares_something_faulty(self, hypothesis: Hypothesis) -> bool:
        """Tell whether the hypothesis may compare a factor or entry question that was left out."""
        for name in hypothesis.compare.keys() - self._study.plan.factors.keys():
            if self._left_out.lacks("factors", name) or self._has_faulty_entry():
                return True
        return False

    def _is_uncertain(self, name: str) -> bool:
        """Tell whether a faulty part may record the measure of this name, or bear on where it is.

        The name is either bare, such as `quality`, or begins with a step, such as `offer.seconds`.
        """
        step_name = name.partition(".")[0] if "." in name else ""
        bare_name = name.rpartition(".")[2]
        if self._faulty_step_may_record(step_name, bare_name):
            return True
        if self._study.plan.measures_named(name):
            return False
        if step_name and self._lacks_measures_of_items(step_name, bare_name):
            return True
        if not step_name and any(step.keys & {"ask", "ask_each"} for step in self._left_out.steps):
            return True
        return self._faulty_questionnaire_may_hold(step_name, bare_name)

    def _faulty_step_may_record(self, step_name: str, bare_name: str) -> bool:
        """Tell whether a faulty step has that name, or mentions the measure's questionnaire."""
        questionnaires = set()
        for name, questionnaire in self._study.questionnaires.items():
            if bare_name in (name, *(question.name for question in questionnaire.questions)):
                questionnaires.add(name)
        for step in self._left_out.steps:
            # Without the key `name`, any of its words may have been meant as the step's name.
            possible_names = {step.name} if "name" in step.words else {step.name, *step.words}
            if step_name in possible_names or step.words & questionnaires:
                return True
        return False

    def _lacks_measures_of_items(self, step_name: str, bare_name: str) -> bool:
        """Tell whether a faulty catalogue or recommender may have cost the step this measure."""
        screens = [screen for screen in self._sequence.screens if screen.name == step_name]
        if not any(screen.item_use.shown or screen.item_use.to_choose_from for screen in screens):
            return False
        if not self._study.catalogue.ids:
            return True
        lacks_recommender = self._left_out.lacks("recommenders") or bool(self._faulty_recommenders)
        return lacks_recommender and bare_name in QUALITIES

    def _faulty_questionnaire_may_hold(self, step_name: str, bare_name: str) -> bool:
        """Tell whether the measure may be the score or a lost question of a faulty file."""
        for name, parts in self._left_out.questionnaires.items():
            if step_name and step_name not in self._steps_asking(name):
                continue
            may_be_lost = parts & {FilePart("questions"), FilePart("questions", bare_name)}
            if bare_name == name or may_be_lost:
                return True
        return False


def _places_in_faulty_step(step: FaultyStep) -> Iterator[str]:
    """Yield the step's own place, its lost settings, and the settings that rely on those."""
    place = f"steps.{step.name}"
    yield place
    if step.is_dropped:
        yield f"{place}.*"
    for key in step.keys:
        yield from (f"{place}.{key}", f"{place}.{key}.*")
    if "text" in step.keys:
        yield f"{place}.terms.*"
    if "ask" in step.keys:
        yield f"{place}.template"
