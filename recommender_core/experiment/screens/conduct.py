"""How a page was worked on: the time out of focus, and how much was pasted. Never what."""

import re
from typing import Any

from recommender_core.experiment.records import Event, Row
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.form import PAGE, Form
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn

TOLD = "told_of_recording"
"""In a run's memory: whether the person's consent page said what is recorded."""
MAX_PASTES = 100
"""Per page. The page's script adds any further ones to the last."""
_PASTE = re.compile(r"(\w{1,40}):(\d{1,10}):(\d{1,10})", re.ASCII)


def is_recorded(turn: Turn) -> bool:
    """Only after consent, and never for someone who was not told."""
    run = turn.run
    return (
        turn.study.plan.quality.record
        and run.memory.told_of_recording
        and run.memory.pages_sent > 0
    )


def conduct_rows(screen: Screen[Any], turn: Turn, form: Form) -> list[Row]:
    """`pasted` holds words of the form field:milliseconds:characters."""
    if not is_recorded(turn):
        return []
    rows: list[Row] = []
    away = form.milliseconds("away")
    if away is not None:
        rows.append(Event(event="away", screen=turn.page.name, response_ms=0, amount=away / 1000))
    pastes = [_PASTE.fullmatch(word) for word in form.raw("pasted").split()]
    if len(pastes) > MAX_PASTES or not all(pastes):
        form.complain(PAGE, "errors.invalid")
        return []
    asked = screen.asked(turn) if pastes and isinstance(screen, AskingScreen) else []
    questions = {each.field: each.question.name for each in asked}
    for field, ms, characters in (paste.groups() for paste in pastes if paste):
        event = Event(event="pasted", screen=turn.page.name, response_ms=form.as_milliseconds(ms))
        event.term, event.amount = questions.get(field), float(characters)
        rows.append(event)
    return rows


def simulated_conduct(turn: Turn, who: Respondent) -> dict[str, str]:
    return {"away": str(round(1000 * who.seconds_away()))} if is_recorded(turn) else {}
