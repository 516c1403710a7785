"""Read each questionnaire, and check that it can be answered and that its settings do something."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from recommender_core.errors import Finding, InputError, Objection
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.toml_file import read_toml
from recommender_core.files.validation import validated
from recommender_core.study.left_out import FilePart, LeftOut, read_around_faults

_WITHOUT_QUESTIONS = Questionnaire.model_construct(questions=())
"""This stands in for a questionnaire that cannot be read."""


def read_questionnaire(
    path: Path, problems: list[InputError], doubts: list[InputError]
) -> tuple[Questionnaire, set[FilePart]]:
    """Return the questionnaire without its faulty parts, and those parts.

    It may have no question left. Its faults are added to `problems`, except that a true or false
    in place of a number is added to `doubts`.
    """
    try:
        content = read_toml(path)
    except InputError as error:
        problems.append(error)
        return _WITHOUT_QUESTIONS, {FilePart("questions")}
    validate = partial(validated, path=path, problems=problems, doubts=doubts)
    read, faulty = read_around_faults(content, Questionnaire, validate, problems, ["questions"])
    if read is None:
        return _WITHOUT_QUESTIONS, {FilePart("questions")}
    lost_keys = {part.key for part in faulty}
    if "points" not in lost_keys:
        for place, message in _answers_off_the_scale(read):
            problems.append(InputError(message, file=path, place=place))
    if "questions" not in lost_keys and read.score and not read.scored:
        message = "`score` needs a Likert question that is no attention check."
        problems.append(InputError(message, file=path, place="score"))
    return read, faulty


def questionnaire_doubts(
    study: Study, sequence: Sequence, left_out: LeftOut
) -> Iterator[InputError]:
    """Object to questions that nobody can get past, and warn of settings without an effect."""
    for name, questionnaire in study.questionnaires.items():
        path = study.folder / "questionnaires" / f"{name}.toml"
        for place, message in _dead_ends(questionnaire):
            yield Objection(message, file=path, place=place)
        if name not in left_out.questionnaires:
            for place, message in _settings_without_effect(name, study, sequence):
                yield InputError(message, file=path, place=place)


def can_be_passed(study: Study) -> bool:
    """Tell whether a simulated person could get through every questionnaire."""
    return not any(list(_dead_ends(each)) for each in study.questionnaires.values())


def _answers_off_the_scale(questionnaire: Questionnaire) -> Iterator[Finding]:
    for question in questionnaire.questions:
        points = questionnaire.points_of(question)
        if question.type == "likert" and question.expected not in (None, *range(1, points + 1)):
            yield question.name, f"`expected` of {question.name} must be from 1 to {points}."
        if question.type == "likert" and question.default not in (None, *range(1, points + 1)):
            yield question.name, f"`default` of {question.name} must be from 1 to {points}."


def _dead_ends(questionnaire: Questionnaire) -> Iterator[Finding]:
    """Report each question to which no answer lets a person go on."""
    for question in questionnaire.questions:
        if question.type == "choice" and not question.eligible_options:
            yield question.name, "Every option screens people out. Take one out of `screen_out`."
        elif question.expected in question.screen_out:
            cause = f"`{question.expected}` is the expected answer, and it screens people out"
            yield question.name, f"{cause}. Take it out of `screen_out`."
        elif question.type == "number":
            if not _accepts_a_number_between(question, question.lowest, question.highest):
                cause = "No whole number lies between `minimum` and `maximum`"
                yield question.name, f"{cause}. Add decimals = true."
            elif not _accepts_a_number_between(question, *question.eligible_range):
                cure = "Change `screen_out_below` or `screen_out_above`."
                yield question.name, f"Every number that is accepted screens people out. {cure}"


def _accepts_a_number_between(question: Question, low: float, high: float) -> bool:
    if question.decimals:
        return low <= high
    return math.ceil(low) <= math.floor(high)


def _settings_without_effect(name: str, study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Report the settings of this questionnaire that are valid, and yet change nothing."""
    questionnaire = study.questionnaires[name]
    likert = [question for question in questionnaire.questions if question.type == "likert"]
    for key in sorted(questionnaire.model_fields_set & {"points", "labels"}):
        if all(getattr(question, key) for question in likert):
            yield key, f"No Likert question takes its `{key}` from here. Remove it."
    for question in questionnaire.questions:
        causes = _keys_without_effect(question)
        if question.variants and _is_only_asked_before_the_group(name, study, sequence):
            causes["variants"] = "the person's group is not known until a later page"
        for key, cause in causes.items():
            yield f"{question.name}.{key}", f"It has no effect, since {cause}. Remove it."


def _keys_without_effect(question: Question) -> dict[str, str]:
    """Return the question's keys that change nothing, each with the reason."""
    causes = {}
    if question.reverse and question.is_attention_check:
        causes["reverse"] = "`expected` is compared with the answer as given"
    low = question.lowest if question.decimals else math.ceil(question.lowest)
    high = question.highest if question.decimals else math.floor(question.highest)
    if question.screen_out_below is not None and question.screen_out_below <= low:
        causes["screen_out_below"] = f"no number below {low:g} is accepted"
    if question.screen_out_above is not None and question.screen_out_above >= high:
        causes["screen_out_above"] = f"no number above {high:g} is accepted"
    return causes


def _is_only_asked_before_the_group(name: str, study: Study, sequence: Sequence) -> bool:
    """Tell whether the questionnaire is asked, but never after the page that asks the group.

    A variant is chosen when its page is shown, so even the group's own page is too early.
    """
    groups = study.plan.groups
    if groups is None or name not in sequence.questionnaires:
        return False
    pages = [sequence.asked_in(step) for step in sequence.steps]
    for index, page in enumerate(pages):
        questions = [each for asked in page for each in study.questionnaires[asked].questions]
        if any(question.name == groups.question for question in questions):
            return not any(name in later for later in pages[index + 1 :])
    return False
