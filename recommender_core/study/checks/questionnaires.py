"""Each questionnaire by itself: whether it can be answered, and its settings have an effect."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from recommender_core.errors import Finding, InputError, Objection
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.toml_file import read_toml, validated
from recommender_core.study.left_out import FilePart, LeftOut, read_around_faults

_UNREADABLE = Questionnaire.model_construct(questions=())


def read_questionnaire(
    path: Path, problems: list[InputError], doubts: list[InputError]
) -> tuple[Questionnaire, set[FilePart]]:
    """The questionnaire without its faulty parts, and those parts. It may have no question left."""
    try:
        content = read_toml(path)
    except InputError as error:
        problems.append(error)
        return _UNREADABLE, {FilePart("questions")}
    validate = partial(validated, path=path, problems=problems, doubts=doubts)
    read, faulty = read_around_faults(content, Questionnaire, validate, problems, ["questions"])
    if read is None:
        return _UNREADABLE, {FilePart("questions")}
    lost = {part.key for part in faulty}
    for place, message in _scale_problems(read):
        if ("questions" if place == "score" else "points") not in lost:
            problems.append(InputError(message, file=path, place=place))
    return read, faulty


def questionnaire_doubts(
    study: Study, sequence: Sequence, left_out: LeftOut
) -> Iterator[InputError]:
    for name, questionnaire in study.questionnaires.items():
        path = study.folder / "questionnaires" / f"{name}.toml"
        for place, message in _dead_ends(questionnaire):
            yield Objection(message, file=path, place=place)
        if name not in left_out.questionnaires:
            for place, message in _idle_settings(name, study, sequence):
                yield InputError(message, file=path, place=place)


def can_be_passed(study: Study) -> bool:
    """Whether a simulated person could get through every questionnaire."""
    return not any(any(_dead_ends(each)) for each in study.questionnaires.values())


def _scale_problems(questionnaire: Questionnaire) -> Iterator[Finding]:
    for question in questionnaire.questions:
        points = questionnaire.points_of(question)
        if question.type == "likert" and question.expected not in (None, *range(1, points + 1)):
            yield question.name, f"`expected` of {question.name} must be from 1 to {points}."
    if questionnaire.score and not questionnaire.scored:
        yield "score", "`score` needs a Likert question that is no attention check."


def _dead_ends(questionnaire: Questionnaire) -> Iterator[Finding]:
    """The questions to which no answer lets a person go on."""
    for question in questionnaire.questions:
        if question.type == "choice" and not question.eligible_options:
            yield question.name, "Every option screens people out. Take one out of `screen_out`."
        elif question.expected in question.screen_out:
            cause = f"`{question.expected}` is the expected answer, and it screens people out"
            yield question.name, f"{cause}. Take it out of `screen_out`."
        elif question.type == "number":
            if not _has_answer(question, question.lowest, question.highest):
                cause = "No whole number lies between `minimum` and `maximum`"
                yield question.name, f"{cause}. Add decimals = true."
            elif not _has_answer(question, *question.eligible_range):
                cure = "Change `screen_out_below` or `screen_out_above`."
                yield question.name, f"Every number that is accepted screens people out. {cure}"


def _has_answer(question: Question, low: float, high: float) -> bool:
    return low <= high if question.decimals else math.ceil(low) <= math.floor(high)


def _idle_settings(name: str, study: Study, sequence: Sequence) -> Iterator[Finding]:
    """The settings of this questionnaire that are valid, and yet change nothing."""
    questionnaire = study.questionnaires[name]
    likert = [question for question in questionnaire.questions if question.type == "likert"]
    for key in sorted(questionnaire.model_fields_set & {"points", "labels"}):
        if all(getattr(question, key) for question in likert):
            yield key, f"No Likert question takes its `{key}` from here. Remove it."
    for question in questionnaire.questions:
        causes = dict(_idle_keys(question))
        if question.variants and _is_only_asked_before_the_group(name, study, sequence):
            causes["variants"] = "the person's group is not known until a later page"
        for key, cause in causes.items():
            yield f"{question.name}.{key}", f"It has no effect, since {cause}. Remove it."


def _idle_keys(question: Question) -> Iterator[tuple[str, str]]:
    if question.reverse and question.is_attention_check:
        yield "reverse", "`expected` is compared with the answer as given"
    low, high = question.lowest, question.highest
    if not question.decimals:
        low, high = math.ceil(low), math.floor(high)
    if question.screen_out_below is not None and question.screen_out_below <= low:
        yield "screen_out_below", f"no number below {low:g} is accepted"
    if question.screen_out_above is not None and question.screen_out_above >= high:
        yield "screen_out_above", f"no number above {high:g} is accepted"


def _is_only_asked_before_the_group(name: str, study: Study, sequence: Sequence) -> bool:
    """A variant is chosen when its page is shown, so the group's own page is too early."""
    groups = study.plan.groups
    pages = [sequence.asked_in(step) for step in sequence.steps]
    for number, page in enumerate(pages if groups else (), start=1):
        questions = [q.name for asked in page for q in study.questionnaires[asked].questions]
        if groups and groups.question in questions:
            return name in sequence.questionnaires and all(name not in p for p in pages[number:])
    return False
