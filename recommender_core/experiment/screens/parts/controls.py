"""Controls are questions that stand beside a list. Changing an answer redraws the list.

A control starts from the person's latest answer, or else from its question's default. A step's
state keeps the changes under `controls`, and counts them under `adjustments`.
"""

from collections.abc import Sequence

from recommender_core.experiment.content.texts import Defaults, bilingual
from recommender_core.experiment.records import Row
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.form import Form, Invalid
from recommender_core.experiment.screens.parts.question import PageAnswers, QuestionOnPage
from recommender_core.experiment.screens.visit import PageVisit

ADJUST = "adjust"
CONTROLS_SHOWN = "controls"
"""This hidden field says that a form holds the controls, since unticked boxes send nothing."""
CONTROL_TEXTS: Defaults = {
    "controls.name": bilingual("Adjust the recommendations", "Empfehlungen anpassen"),
    "controls.update": bilingual("Update the list", "Liste aktualisieren"),
    "controls.changed": bilingual(
        "The list has just changed. Please look at it before you go on.",
        "Die Liste hat sich gerade geändert. Bitte sehen Sie sie an, bevor Sie fortfahren.",
    ),
    "controls.updated": bilingual("The list has been updated.", "Die Liste wurde aktualisiert."),
}


def control_answer(visit: PageVisit, asked: QuestionOnPage) -> float | str | None:
    """Return where a control stands now."""
    question = asked.question
    before = visit.run.memory.answers.get(question.name, question.default_answer)
    return visit.state.get("controls", {}).get(question.name, before)


def change_by_action(controls: Sequence[QuestionOnPage], action: Action) -> PageAnswers:
    """Return the control that an action names, with its answer, or raise Refused."""
    asked = next((each for each in controls if each.field == action.field), None)
    if asked is None:
        raise Refused
    form = Form({asked.field: action.value})
    answer = asked.read(form)
    try:
        form.check()
    except Invalid:
        raise Refused from None
    return [(asked, answer)]


def extreme_moves(asked: QuestionOnPage) -> list[Action]:
    """Return the actions that move a control to each of its ends, or to each of its options."""
    question = asked.question
    answers: Sequence[float | str] = asked.options or (question.lowest, question.highest)
    if question.type == "likert":
        answers = (1, len(asked.points))
    return [Action(ADJUST, value=asked.field_value(each), field=asked.field) for each in answers]


def real_changes(visit: PageVisit, answers: PageAnswers) -> PageAnswers:
    """Return those of the answers that differ from where their controls stand."""
    return [(asked, new) for asked, new in answers if new != control_answer(visit, asked)]


def store_changes(visit: PageVisit, changes: PageAnswers, action: Action) -> list[Row]:
    """Move the controls, and return the rows that log it."""
    state = visit.state
    state["adjustments"] = state.get("adjustments", 0) + len(changes)
    rows: list[Row] = []
    for asked, answer in changes:
        name = asked.question.name
        state.setdefault("controls", {})[name] = answer
        column = "text" if isinstance(answer, str) else "value"
        rows.append(action.row(ADJUST, list=1, question=name, **{column: answer}))
    return rows
