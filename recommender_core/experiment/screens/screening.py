"""Ending the study for someone whose answers show that it is not meant for them.

Typing 3 for 30 must not cost a person their place, so they are asked once to check. The request
repeats all their answers and singles none out, so as not to tell which one would get them in.
"""

from collections.abc import Iterator, Mapping

from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.records import SCREENED_OUT, Event, Row
from recommender_core.experiment.screens.asked import Answers, Asked
from recommender_core.experiment.screens.form import ANSWERS_CHECKED, Complaint, Form, Invalid
from recommender_core.experiment.screens.option_values import was_opened_before_upgrade
from recommender_core.experiment.screens.turn import Turn


def screen(turn: Turn, answers: Answers, form: Form) -> list[Row]:
    """Screen the person out if their answers demand it, and return the events to store.

    The first time, it raises Invalid instead, so that nothing of those answers is kept.
    """
    run, page = turn.run, turn.page.name
    is_checked = form.raw(ANSWERS_CHECKED) == "yes"
    events: list[Row] = []
    if is_checked:
        events.append(Event(event="asked_to_check", screen=page, response_ms=0))
    reasons = [a.question for a, answer in answers if _screens_out(a, answer)]
    if not reasons:
        return events
    # The script of an earlier release's page cannot say that it has asked, and would ask for ever.
    if not is_checked and not was_opened_before_upgrade(run):
        repeated = list(_in_words(answers, turn.texts))
        raise Invalid({ANSWERS_CHECKED: Complaint("errors.check", {"answers": repeated})})
    run.person.status = SCREENED_OUT
    run.person.group = None
    for learned in (run.memory.answers, run.memory.scores, run.memory.choices, run.memory.ratings):
        learned.clear()
    return [*events, Event(event=SCREENED_OUT, screen=page, term=reasons[0].name, response_ms=0)]


def _screens_out(asked: Asked, answer: float | str | None) -> bool:
    return answer is not None and asked.question.screens_out(answer)


def _in_words(answers: Answers, texts: Texts) -> Iterator[tuple[str, str]]:
    """Each question of a type that could screen out, with its answer as the person reads it."""
    for asked, answer in answers:
        question = asked.question
        if question.type == "number" and isinstance(answer, float):
            yield asked.view(texts)["text"], texts.number(answer)
        elif question.type == "choice" and answer is not None:
            label = texts.text(f"questions.{question.name}.options.{answer}")
            yield asked.view(texts)["text"], label


def simulated_check(typed: Mapping[Asked, str]) -> dict[str, str]:
    """A simulated person makes no slips, and stands by an answer that screens them out."""
    for asked, answer in typed.items():
        is_number = asked.question.type == "number"
        if answer and _screens_out(asked, float(answer) if is_number else answer):
            return {ANSWERS_CHECKED: "yes"}
    return {}
