"""Where questionnaires are asked, and whether the design can rely on their answers."""

import re
from collections import Counter
from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.records import FACTOR_COLUMNS, PILOT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.models import arms_needing_groups

_ENTRY_CURE = "Name a required single-choice question that is asked before assignment."


def entry_questionnaires(sequence: Sequence) -> list[str]:
    """Those that everybody answers before assignment, about themselves."""
    untreated = (screen for screen in sequence.screens if screen.place.untreated)
    return [ask.questionnaire for screen in untreated for ask in screen.asks if not ask.per_item]


def entry_choices(study: Study, sequence: Sequence) -> dict[str, Question]:
    return {
        question.name: question
        for name in entry_questionnaires(sequence)
        for question in study.questionnaires[name].questions
        if question.type == "choice" and not question.optional
    }


def name_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    asked = {name: study.questionnaires[name] for name in sequence.questionnaires}
    names = [question.name for each in asked.values() for question in each.questions]
    names += [name for name, each in asked.items() if each.score]
    place = "pilot.survey" if sequence.mode == PILOT else "steps"
    for name in (name for name, count in Counter(names).items() if count > 1):
        yield place, f"`{name}` names two questions or scores. Rename one."
    for screen in sequence.screens:
        for name, count in Counter(ask.questionnaire for ask in screen.asks).items():
            if count > 1:
                yield f"steps.{screen.name}", f"`{name}` is asked twice here. Ask it once."
    for name in sorted(study.plan.factors.keys() & set(names) - set(FACTOR_COLUMNS)):
        yield f"factors.{name}", "A question or a score has this name too. Rename one."


def entry_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    early = entry_choices(study, sequence)
    for name in study.plan.assignment.strata:
        if name not in early:
            yield "assignment.strata", f"`{name}` is not known before assignment. {_ENTRY_CURE}"
    yield from _group_problems(study, sequence, early)
    unasked = study.questionnaires.keys() - set(sequence.questionnaires)
    later, entry = dict.fromkeys(sorted(unasked), "steps"), entry_questionnaires(sequence)
    for screen in sequence.screens:
        for ask in screen.asks:
            if not (screen.place.untreated and ask.questionnaire in entry):
                later[ask.questionnaire] = f"steps.{screen.name}"
    for name, place in later.items():
        for question in study.questionnaires[name].questions:
            if question.can_screen_out:
                cause = f"its {question.name} screens people out"
                yield place, f"Ask `{name}` only before assignment: {cause}."


def _group_problems(
    study: Study, sequence: Sequence, early: dict[str, Question]
) -> Iterator[Finding]:
    groups, answers = study.plan.groups, []
    if groups is None:
        if set(arms_needing_groups(study.plan)) & set(sequence.recommenders):
            yield "groups", "A de-biased arm needs [groups], with `question` and two `labels`."
    elif groups.question not in early:
        yield "groups.question", f"`{groups.question}` is not asked at the start. {_ENTRY_CURE}"
        return
    else:
        answers = list(early[groups.question].options)
        for label in (label for label in groups.labels if label not in answers):
            yield "groups.labels", f"Replace `{label}` with one of: {', '.join(answers)}."
    for name, questionnaire in study.questionnaires.items():
        for question in questionnaire.questions:
            for stray in sorted(question.variants.keys() - set(answers)):
                cause = f"`{stray}` is no answer to the group question"
                yield "groups", f"{cause}, but {name}.toml words {question.name} for it. Rename it."


def odd_questions(study: Study, questionnaire: Questionnaire) -> Iterator[Finding]:
    if questionnaire.score and len({questionnaire.points_of(q) for q in questionnaire.scored}) > 1:
        yield "score", "The items have different numbers of points. Give them the same `points`."
    groups = study.plan.groups
    for question in questionnaire.questions:
        if groups and groups.question == question.name:
            for label in set(groups.labels) & set(question.screen_out):
                yield question.name, f"`{label}` is a compared group. Do not screen it out."
        for language, texts in study.texts.items() if isinstance(question.expected, int) else ():
            text = str(texts.entries.get(f"questions.{question.name}.text"))
            numbers = re.findall(r"\d+", text)
            if numbers and str(question.expected) not in numbers:
                cause = f"`expected` is {question.expected}, but the text in `{language}` says"
                yield question.name, f"{cause} {numbers[0]}. Write {{expected}} there."
