"""Check where questionnaires are asked, and that the design can rely on their answers.

An "entry" question is one that everybody answers about themselves before assignment.
"""

import re
from collections import Counter
from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.plan.questionnaire import Question, Questionnaire
from recommender_core.experiment.records import FACTOR_COLUMNS, PILOT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.models.recommenders.registry import reads_group

_ENTRY_CURE = "Name a required single-choice question that is asked before assignment."


def entry_questionnaires(sequence: Sequence) -> list[str]:
    """Return the names of the questionnaires that are asked before assignment."""
    names = []
    for screen in sequence.screens:
        if screen.name in sequence.untreated:
            names += [ask.questionnaire for ask in screen.asks if not ask.per_item]
    return names


def _asked_of_all_at_entry(sequence: Sequence) -> list[str]:
    """Return those of the entry questionnaires that no earlier answer lets anybody skip."""
    names = entry_questionnaires(sequence)
    for path in sequence.plan.paths_in(sequence.mode) if sequence.plan.branches else ():
        at_entry = [screen for _, screen in sequence.met_in(path) if screen.place.untreated]
        asked = {ask.questionnaire for screen in at_entry for ask in screen.asks}
        names = [name for name in names if name in asked]
    return names


def entry_choices(study: Study, sequence: Sequence) -> dict[str, Question]:
    """Return the required single-choice entry questions by name. They can form groups or strata."""
    choices = {}
    for name in _asked_of_all_at_entry(sequence):
        for question in study.questionnaires[name].questions:
            if question.type == "choice" and not question.optional:
                choices[question.name] = question
    return choices


def name_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Check that each name means one question, score or factor, and one answer on its page."""
    asked = {name: study.questionnaires[name] for name in sequence.questionnaires}
    names = [question.name for each in asked.values() for question in each.questions]
    names += [name for name, questionnaire in asked.items() if questionnaire.score]
    place = "pilot.survey" if sequence.mode == PILOT else "steps"
    for name, count in Counter(names).items():
        if count > 1:
            yield place, f"`{name}` names two questions or scores. Rename one."
    for screen in sequence.screens:
        for name, count in Counter(ask.questionnaire for ask in screen.asks).items():
            if count > 1:
                yield f"steps.{screen.name}", f"`{name}` is asked twice here. Ask it once."
    for name in sorted(study.plan.factors):
        if name in names and name not in FACTOR_COLUMNS:
            if name == ROUND and study.plan.has_rounds:
                yield place, f"`{ROUND}` counts the rounds. Rename the question or score `{ROUND}`."
            else:
                yield f"factors.{name}", "A question or a score has this name too. Rename one."


def entry_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Check that strata, groups and screening rely on entry questions alone."""
    choices = entry_choices(study, sequence)
    for name in study.plan.assignment.strata:
        if name not in choices:
            yield "assignment.strata", f"`{name}` is not known before assignment. {_ENTRY_CURE}"
    yield from _group_problems(study, sequence, choices)
    for name, place in _places_after_entry(study, sequence).items():
        for question in study.questionnaires[name].questions:
            if question.can_screen_out:
                cause = f"its {question.name} screens people out"
                yield place, f"Ask `{name}` only before assignment: {cause}."


def _places_after_entry(study: Study, sequence: Sequence) -> dict[str, str]:
    """Return the place of each questionnaire that is asked other than as an entry question."""
    outside_experiment = study.questionnaires.keys() - set(sequence.questionnaires)
    places = dict.fromkeys(sorted(outside_experiment), "steps")
    entry = entry_questionnaires(sequence)
    for screen in sequence.screens:
        for ask in screen.asks:
            if screen.name not in sequence.untreated or ask.questionnaire not in entry:
                places[ask.questionnaire] = f"steps.{screen.name}"
    return places


def _group_problems(
    study: Study, sequence: Sequence, choices: dict[str, Question]
) -> Iterator[Finding]:
    """Check [groups] against its question, the de-biased arms, and wordings for one group."""
    groups = study.plan.groups
    if groups is None:
        if any(reads_group(name, study.plan.recommenders) for name in sequence.recommenders):
            yield "groups", "A de-biased arm needs [groups], with `question` and two `labels`."
        yield from _wordings_for_no_group(study, answers=[])
    elif groups.question not in choices:
        yield "groups.question", f"`{groups.question}` is not asked at the start. {_ENTRY_CURE}"
    else:
        answers = list(choices[groups.question].options)
        for label in groups.labels:
            if label not in answers:
                yield "groups.labels", f"Replace `{label}` with one of: {', '.join(answers)}."
        yield from _wordings_for_no_group(study, answers)


def _wordings_for_no_group(study: Study, answers: list[str]) -> Iterator[Finding]:
    """Report each variant of a question that is not for one of the group question's `answers`."""
    for name, questionnaire in study.questionnaires.items():
        for question in questionnaire.questions:
            for stray in sorted(question.variants.keys() - set(answers)):
                words = f"{name}.toml words {question.name} for"
                if answers:
                    cause = f"`{stray}` is no answer to the group question"
                    yield "groups", f"{cause}, but {words} it. Rename it."
                else:
                    yield "groups", f"{words} `{stray}`. Add [groups], or remove those `variants`."


def odd_questions(study: Study, questionnaire: Questionnaire) -> Iterator[Finding]:
    """Warn of a score of unlike items, a group that is screened out, or a misleading check."""
    points = {questionnaire.points_of(question) for question in questionnaire.scored}
    if questionnaire.score and len(points) > 1:
        yield "score", "The items have different numbers of points. Give them the same `points`."
    groups = study.plan.groups
    for question in questionnaire.questions:
        if groups and groups.question == question.name:
            for label in groups.labels:
                if label in question.screen_out:
                    yield question.name, f"`{label}` is a compared group. Do not screen it out."
        if isinstance(question.expected, int):
            yield from _misleading_attention_check(study, question)


def _misleading_attention_check(study: Study, question: Question) -> Iterator[Finding]:
    """Report each language in which the check tells people another number than it expects."""
    for language, texts in study.texts.items():
        text = str(texts.entries.get(f"questions.{question.name}.text"))
        numbers = re.findall(r"\d+", text)
        if numbers and str(question.expected) not in numbers:
            cause = f"`expected` is {question.expected}, but the text in `{language}` says"
            yield question.name, f"{cause} {numbers[0]}. Write {{expected}} there."
