"""Word what differs between two versions of a study, and what that means for the results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recommender_core.analysis.versions.matching import Match, QuestionPlace, Version
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Measure, Step
from recommender_core.experiment.plan.questionnaire import Question, labels_key
from recommender_core.experiment.prose import counted, joined

POOLED = "pooled"
"""Only a name differs."""
NOT_COMPARABLE = "not comparable"
"""The values mean something else, and are pooled all the same."""
MISSING = "missing"
"""The people of the other version lack the values."""
UNUSED = "unused"
"""Only the other version has the values, so no result uses them."""
_LIMITS = ("minimum", "maximum", "at_least", "at_most")


@dataclass(frozen=True)
class Change:
    """A Change is one difference between another version of a study and the last one."""

    text: str
    """This clause says what held in the other version."""
    consequence: str
    """This is POOLED, NOT_COMPARABLE, MISSING or UNUSED."""
    measures: tuple[Measure, ...] = ()
    """The change concerns these measures of the last version."""
    factor: str | None = None
    """The change concerns this factor."""
    rescored: str | None = None
    """The change alters how this scale of the last version is scored."""


class VersionComparison:
    """A VersionComparison lists the changes between the two versions of a match."""

    def __init__(self, match: Match, measures: Sequence[Measure]) -> None:
        """`measures` are those of the last version."""
        self._match = match
        self._measures = measures
        self._other = match.other
        self._last = match.last

    def changes(self, *, with_conditions: bool) -> list[Change]:
        """Return all changes. A pilot has no conditions, so it leaves those out."""
        changes = [*self._renamings(), *self._step_changes(), *self._added_and_dropped_questions()]
        for old, new in self._match.questionnaires.items():
            changes += self._score_changes(old, new)
        changes += self._question_changes()
        if with_conditions:
            changes += self._factor_changes()
            changes += self._recommender_changes()
            changes += self._unrecorded_measures()
        return changes

    def _renamings(self) -> Iterator[Change]:
        match = self._match
        names_by_kind = {
            "step": match.steps,
            "questionnaire": match.questionnaires,
            "question": match.questions,
        }
        for question, options in match.options.items():
            names_by_kind[f"“{match.questions[question]}” option"] = options
        for kind, names in names_by_kind.items():
            for old, new in names.items():
                if old != new:
                    yield Change(f"the {kind} “{new}” was named “{old}”", POOLED)

    def _step_changes(self) -> Iterator[Change]:
        """Yield the steps that the last version lacks, or has with other settings."""
        for old_name, step in self._other.steps.items():
            if old_name not in self._match.steps:
                yield Change(f"there was a further step, “{old_name}”", UNUSED)
                continue
            name = self._match.steps[old_name]
            old, new = _compared_settings(step), _compared_settings(self._last.steps[name])
            differing = [key for key in old | new if old.get(key) != new.get(key)]
            measures = tuple(measure for measure in self._measures if measure.step == name)
            if differing:
                text = f"the step “{name}” differed in {_quoted(differing)}"
                yield Change(text, NOT_COMPARABLE, measures)
            old_rounds, rounds = _rounds(self._other, old_name), _rounds(self._last, name)
            if old_rounds != rounds:
                text = f"the step “{name}” had {counted(old_rounds, 'round')}, and not {rounds}"
                yield Change(text, NOT_COMPARABLE, measures)

    def _added_and_dropped_questions(self) -> Iterator[Change]:
        """Yield the questions that only one of the two versions asks at some place."""
        last_places = {place: self._match.last_place_of(place) for place in self._other.places}
        dropped = [place for place, last in last_places.items() if last is None]
        for (step, name), questions in _by_step_and_questionnaire(dropped).items():
            what = _questions_in_words(self._other, name, questions)
            yield Change(f"the step “{step}” also asked {what}", UNUSED)
        added = [place for place in self._last.places if place not in last_places.values()]
        scored = {self._match.last_place_of_score(p.step, p.questionnaire) for p in last_places}
        for (step, name), questions in _by_step_and_questionnaire(added).items():
            measures = self._measures_of(name, questions, with_score=(step, name) not in scored)
            what = _questions_in_words(self._last, name, questions)
            text = f"{what} of the step “{step}” was not asked"
            yield Change(text, MISSING, tuple(m for m in measures if m.step == step))

    def _score_changes(self, old_name: str, name: str) -> Iterator[Change]:
        """Yield the changes to how a questionnaire's items are summed up."""
        old, new = self._other.questionnaires[old_name], self._last.questionnaires[name]
        if not new.score:
            return
        score = self._measures_of(name, (), with_score=True)
        if old.score not in (None, new.score):
            text = f"the score of “{name}” was a {old.score}, and not a {new.score}"
            yield Change(text, NOT_COMPARABLE, score, rescored=name)
        items = {self._match.questions.get(question.name) for question in old.scored}
        if items != {question.name for question in new.scored}:
            text = f"the items of “{name}” were {_quoted(q.name for q in old.scored)}"
            yield Change(text, NOT_COMPARABLE, score, rescored=name)

    def _question_changes(self) -> Iterator[Change]:
        """Yield the changes to single questions. Those that changed alike are named together."""
        alike: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
        for old, new in self._match.questions.items():
            differences = self._differences(self._other.questions[old], self._last.questions[new])
            for difference, alters_score in differences:
                alike[self._last.questionnaire_of[new], difference, alters_score].append(new)
        for (name, difference, alters_score), questions in alike.items():
            scale = self._last.questionnaires[name]
            in_score = bool(scale.score) and any(q.name in questions for q in scale.scored)
            yield Change(
                f"{_questions_in_words(self._last, name, questions)} had {difference}",
                NOT_COMPARABLE,
                self._measures_of(name, questions, with_score=in_score),
                rescored=name if alters_score and in_score else None,
            )

    def _differences(self, old: Question, new: Question) -> Iterator[tuple[str, bool]]:
        """Yield what the old question had, and whether that changes how a score is worked out."""
        other, last = self._other, self._last
        old_points, new_points = _points(other, old), _points(last, new)
        is_reworded = other.wording(old) != last.wording(new)
        if old.type == "likert" and old_points != new_points:
            yield f"{old_points} points, and not {new_points}", True
        elif old.type == "likert" and _labels(other, old) != _labels(last, new):
            yield "other labels", False
        if old.reverse != new.reverse:
            key = "a reverse key" if old.reverse else "no reverse key"
            if not is_reworded:
                key += " for the same wording, so one key is wrong"
            yield key, True
        if is_reworded:
            yield "another wording", False
        options = self._match.options[old.name]
        if len(options) != len(old.options) or len(options) != len(new.options):
            yield f"the options {_quoted(old.options)}", False
        if any(getattr(old, limit) != getattr(new, limit) for limit in _LIMITS):
            yield "other limits", False
        if old.step != new.step:
            yield f"steps of {old.step:g}, and not {new.step:g}", False
        if old.shuffle != new.shuffle:
            yield f"its options in {'random' if old.shuffle else 'fixed'} order", False
        if _with_options_renamed(old.default, options) != _with_options_renamed(new.default, {}):
            yield "another default", False
        if _with_options_renamed(old.correct, options) != _with_options_renamed(new.correct, {}):
            yield "another right answer, and people were scored by that", False
        if options.get(str(old.expected), old.expected) != new.expected:
            rule = f"{old.expected} as the right answer" if old.is_attention_check else "no check"
            yield f"{rule}, and people were judged by that", False

    def _factor_changes(self) -> Iterator[Change]:
        old, new = self._other.plan.factors, self._last.plan.factors
        has_rounds = self._other.plan.has_rounds or self._last.plan.has_rounds
        for name in old | new:
            if name == ROUND and has_rounds:
                continue  # The steps tell of their rounds.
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
                yield from _level_changes(name, old[name].levels, new[name].levels)

    def _recommender_changes(self) -> Iterator[Change]:
        old, new = self._other.plan.recommenders, self._last.plan.recommenders
        for name in old:
            if name in new and old[name] != new[name]:
                text = f"the recommender “{name}” had other settings"
                yield Change(text, NOT_COMPARABLE, factor=RECOMMENDER)

    def _unrecorded_measures(self) -> Iterator[Change]:
        """Yield what only the last version computes, such as a step's time or a list's variety."""
        recorded = set()
        for measure in self._other.plan.measures:
            if measure.questionnaire is None and measure.step in self._match.steps:
                last_step = self._match.steps[measure.step]
                recorded.add(last_step + measure.name.removeprefix(measure.step))
        lacking: dict[str, list[Measure]] = defaultdict(list)
        for measure in self._measures:
            # Every version stores ratings and ranks, even if its plan lists no measure of them.
            is_always_stored = measure.source in ("ratings", "recommendations")
            if is_always_stored and measure.step in self._match.steps.values():
                continue
            if not measure.questionnaire and measure.name not in recorded:
                lacking[measure.step].append(measure)
        for step, measures in lacking.items():
            if step in self._match.steps.values():
                text = f"nothing was recorded for {_quoted(m.name for m in measures)}"
            else:
                text = f"there was no step “{step}”"
            yield Change(text, MISSING, tuple(measures))

    def _measures_of(
        self, questionnaire: str, questions: Iterable[str], *, with_score: bool
    ) -> tuple[Measure, ...]:
        """Return the last version's measures of these questions, and perhaps of their score."""
        wanted: set[str | None] = set(questions)
        if with_score:
            wanted.add(None)  # A score is a measure without a question.
        own = (measure for measure in self._measures if measure.questionnaire == questionnaire)
        return tuple(measure for measure in own if measure.question in wanted)


def _level_changes(factor: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Change]:
    if dropped := [level for level in old if level not in new]:
        text = f"“{factor}” could also be {_quoted(dropped)}, which no hypothesis compares"
        yield Change(text, MISSING, factor=factor)
    if added := [level for level in new if level not in old]:
        yield Change(f"“{factor}” was never {_quoted(added)}", NOT_COMPARABLE, factor=factor)


def _rounds(version: Version, step: str) -> int:
    return version.blocks[step].rounds if step in version.blocks else 0


def _with_options_renamed(answer: Any, options: Mapping[str, str]) -> Any:
    """Return a `default` or a `correct` under the options' last names, in a form to compare."""
    if isinstance(answer, dict):
        return {level: _with_options_renamed(own, options) for level, own in answer.items()}
    if isinstance(answer, list | tuple):
        return {options.get(option, option) for option in answer}
    return options.get(answer, answer)


def _compared_settings(step: Step) -> dict[str, Any]:
    """Return the step's settings, apart from its questionnaires, which are compared one by one."""
    settings = {key: value for key, value in step.settings.items() if not key.startswith("ask")}
    return settings | {"when": step.when}


def _by_step_and_questionnaire(places: Iterable[QuestionPlace]) -> dict[tuple[str, str], list[str]]:
    questions = defaultdict(list)
    for place in places:
        questions[place.step, place.questionnaire].append(place.question)
    return questions


def _quoted(names: Iterable[str]) -> str:
    quoted = [f"“{name}”" for name in names]
    return joined(quoted) if quoted else "none"


def _questions_in_words(version: Version, questionnaire: str, questions: Sequence[str]) -> str:
    """Name the questions, or their questionnaire if they are the whole of it."""
    if len(questions) == 1:
        return _quoted(questions)
    if len(questions) == len(version.questionnaires[questionnaire].questions):
        return f"the questionnaire “{questionnaire}”"
    return f"each of {_quoted(questions)}"


def _points(version: Version, question: Question) -> int:
    return version.questionnaires[version.questionnaire_of[question.name]].points_of(question)


def _labels(version: Version, question: Question) -> object:
    key = labels_key(version.questionnaire_of[question.name], question)
    return version.description.wording.get(key)
