"""What differs between two versions of a study, in words, and what that means for the results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recommender_core.analysis.versions.matching import Match, Version
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure, Step
from recommender_core.experiment.plan.questionnaire import Question, labels_key
from recommender_core.study.in_words import joined

POOLED = "pooled"
NOT_COMPARABLE = "not comparable"
MISSING = "missing"
UNUSED = "unused"


@dataclass(frozen=True)
class Change:
    text: str
    """What held in the other version, against the last one."""
    consequence: str
    measures: tuple[Measure, ...] = ()
    """Those of the last version that it concerns."""
    factor: str | None = None
    rescored: str | None = None
    """The scale whose score is worked out differently, by its name in the last version."""


class VersionComparison:
    """`measures` are those of the last version."""

    def __init__(self, match: Match, measures: Sequence[Measure]) -> None:
        self._match, self._measures = match, measures
        self._other, self._last = match.other, match.last

    def changes(self, *, with_conditions: bool) -> list[Change]:
        found = [*self._renamings(), *self._of_steps(), *self._of_asking()]
        for old, new in self._match.questionnaires.items():
            found += self._of_scale(old, new)
        found += self._of_questions()
        if with_conditions:
            found += [*self._of_factors(), *self._of_recommenders(), *self._of_own_measures()]
        return found

    def _renamings(self) -> Iterator[Change]:
        match = self._match
        kinds = {"step": match.steps, "questionnaire": match.questionnaires}
        kinds["question"] = match.questions
        kinds |= {f"“{match.questions[q]}” option": own for q, own in match.options.items()}
        for kind, pairs in kinds.items():
            for old, new in pairs.items():
                if old != new:
                    yield Change(f"the {kind} “{new}” was named “{old}”", POOLED)

    def _of_steps(self) -> Iterator[Change]:
        for name, step in self._other.steps.items():
            if name not in self._match.steps:
                yield Change(f"there was a further step, “{name}”", UNUSED)
                continue
            new = self._match.steps[name]
            if keys := _differing(_shown_by(step), _shown_by(self._last.steps[new])):
                own = tuple(measure for measure in self._measures if measure.step == new)
                yield Change(f"the step “{new}” differed in {_named(keys)}", NOT_COMPARABLE, own)

    def _of_asking(self) -> Iterator[Change]:
        """Questions that only one of the two asks at some place, by step and questionnaire."""
        targets = {place: self._match.place_of(place) for place in self._other.places}
        unused = [place for place, target in targets.items() if target is None]
        lacking = [place for place in self._last.places if place not in targets.values()]
        for step, name in dict.fromkeys(place[:2] for place in unused):
            own = [place.question for place in unused if place[:2] == (step, name)]
            what = _some_of(self._other, name, own)
            yield Change(f"the step “{step}” also asked {what}", UNUSED)
        scored = {self._match.score_at(*place[:2]) for place in targets}
        for step, name in dict.fromkeys(place[:2] for place in lacking):
            own = [place.question for place in lacking if place[:2] == (step, name)]
            concerned = self._asking(name, own, with_score=(step, name) not in scored)
            text = f"{_some_of(self._last, name, own)} of the step “{step}” was not asked"
            yield Change(text, MISSING, tuple(m for m in concerned if m.step == step))

    def _of_scale(self, old_name: str, name: str) -> Iterator[Change]:
        old, new = self._other.questionnaires[old_name], self._last.questionnaires[name]
        if not new.score:
            return
        score = self._asking(name, (), with_score=True)
        if old.score not in (None, new.score):
            text = f"the score of “{name}” was a {old.score}, and not a {new.score}"
            yield Change(text, NOT_COMPARABLE, score, rescored=name)
        items = {self._match.questions.get(question.name) for question in old.scored}
        if items != {question.name for question in new.scored}:
            text = f"the items of “{name}” were {_named(q.name for q in old.scored)}"
            yield Change(text, NOT_COMPARABLE, score, rescored=name)

    def _of_questions(self) -> Iterator[Change]:
        """The questions of one questionnaire that changed in the same way are named together."""
        alike: dict[tuple[str, str, bool], list[str]] = {}
        for old, new in self._match.questions.items():
            pair = self._other.questions[old], self._last.questions[new]
            for difference, rescores in self._differences(*pair):
                key = self._last.questionnaire_of[new], difference, rescores
                alike.setdefault(key, []).append(new)
        for (name, difference, rescores), questions in alike.items():
            scale = self._last.questionnaires[name]
            in_score = bool(scale.score) and any(q.name in questions for q in scale.scored)
            yield Change(
                f"{_some_of(self._last, name, questions)} had {difference}",
                NOT_COMPARABLE,
                self._asking(name, questions, with_score=in_score),
                rescored=name if rescores and in_score else None,
            )

    def _differences(self, old: Question, new: Question) -> Iterator[tuple[str, bool]]:
        """What the old question had, and whether that changes how a score is worked out."""
        other, last = self._other, self._last
        points = other.questionnaires[other.questionnaire_of[old.name]].points_of(old)
        last_points = last.questionnaires[last.questionnaire_of[new.name]].points_of(new)
        is_reworded = other.wording(old) != last.wording(new)
        if old.type == "likert" and points != last_points:
            yield f"{points} points, and not {last_points}", True
        elif old.type == "likert" and _labels(other, old) != _labels(last, new):
            yield "other labels", False
        if old.reverse != new.reverse:
            key = "a reverse key" if old.reverse else "no reverse key"
            yield key + " for the same wording, so one key is wrong" * (not is_reworded), True
        if is_reworded:
            yield "another wording", False
        options = self._match.options[old.name]
        if not len(options) == len(old.options) == len(new.options):
            yield f"the options {_named(old.options)}", False
        if (old.minimum, old.maximum) != (new.minimum, new.maximum):
            yield "other limits", False
        if options.get(str(old.expected), old.expected) != new.expected:
            rule = f"{old.expected} as the right answer" if old.is_attention_check else "no check"
            yield f"{rule}, and people were judged by that", False

    def _of_factors(self) -> Iterator[Change]:
        old, new = self._other.plan.factors, self._last.plan.factors
        for name in old | new:
            if name not in old:
                text = f"there was no factor “{name}”, so these people are in none of its cells"
                yield Change(text, MISSING, factor=name)
            elif name not in new:
                text = f"there was a factor “{name}”, whose cells hold nobody of the last version"
                yield Change(text, NOT_COMPARABLE, factor=name)
            elif old[name].within != new[name].within:
                how = "within" if old[name].within else "between"
                yield Change(f"“{name}” differed {how} people", NOT_COMPARABLE, factor=name)
            else:
                if gone := [level for level in old[name].levels if level not in new[name].levels]:
                    text = f"“{name}” could also be {_named(gone)}, which no hypothesis compares"
                    yield Change(text, MISSING, factor=name)
                if added := [level for level in new[name].levels if level not in old[name].levels]:
                    text = f"“{name}” was never {_named(added)}"
                    yield Change(text, NOT_COMPARABLE, factor=name)

    def _of_recommenders(self) -> Iterator[Change]:
        old, new = self._other.plan.recommenders, self._last.plan.recommenders
        for name in (name for name in old if name in new and old[name] != new[name]):
            text = f"the recommender “{name}” had other settings"
            yield Change(text, NOT_COMPARABLE, factor=RECOMMENDER)

    def _of_own_measures(self) -> Iterator[Change]:
        """Those that a step works out, such as its time or a list's diversity."""
        recorded = {
            self._match.steps[measure.step] + measure.name.removeprefix(measure.step)
            for measure in self._other.plan.measures
            if measure.questionnaire is None and measure.step in self._match.steps
        }
        lacking = [m for m in self._measures if not m.questionnaire and m.name not in recorded]
        for step in dict.fromkeys(measure.step for measure in lacking):
            own = tuple(measure for measure in lacking if measure.step == step)
            if step in self._match.steps.values():
                yield Change(
                    f"nothing was recorded for {_named(m.name for m in own)}", MISSING, own
                )
            else:
                yield Change(f"there was no step “{step}”", MISSING, own)

    def _asking(
        self, questionnaire: str, questions: Iterable[str], *, with_score: bool
    ) -> tuple[Measure, ...]:
        wanted = {*questions, None} if with_score else set(questions)
        own = (measure for measure in self._measures if measure.questionnaire == questionnaire)
        return tuple(measure for measure in own if measure.question in wanted)


def _shown_by(step: Step) -> dict[str, Any]:
    """The step's settings, apart from its questionnaires, which are compared one by one."""
    settings = {key: value for key, value in step.settings.items() if not key.startswith("ask")}
    return settings | {"when": step.when}


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _named(names: Iterable[str]) -> str:
    return joined([f"“{name}”" for name in names] or ["none"])


def _some_of(version: Version, questionnaire: str, questions: Sequence[str]) -> str:
    """The questions by name, or their questionnaire if they are the whole of it."""
    if 1 < len(questions) == len(version.questionnaires[questionnaire].questions):
        return f"the questionnaire “{questionnaire}”"
    return ("each of " if len(questions) > 1 else "") + _named(questions)


def _labels(version: Version, question: Question) -> object:
    key = labels_key(version.questionnaire_of[question.name], question)
    return version.description.wording.get(key)
