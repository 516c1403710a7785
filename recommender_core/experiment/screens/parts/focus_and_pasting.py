"""Record how long a page was out of focus, and how much was pasted into it, but never what."""

import re
from typing import Any

from recommender_core.experiment.records import Event, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit

MAX_PASTES = 100
"""So many pastes are stored for one page. The page's script adds any further ones to the last."""
_PASTE = re.compile(r"(\w{1,40}):(\d{1,10}):(\d{1,10})", re.ASCII)


def records_focus_and_pasting(visit: PageVisit) -> bool:
    """Say whether this page records them. It does so only after a consent page that said so."""
    memory = visit.run.memory
    return visit.study.plan.quality.record and memory.told_of_recording and memory.pages_sent > 0


def focus_and_pasting_rows(screen: Screen[Any], visit: PageVisit, form: Form) -> list[Row]:
    """Return the events that the page's script noted.

    The field `away` holds milliseconds. `pasted` holds a word FIELD:MILLISECONDS:CHARACTERS for
    each paste.
    """
    if not records_focus_and_pasting(visit):
        return []
    page = visit.page.name
    rows: list[Row] = []
    away = form.milliseconds("away")
    if away is not None:
        rows.append(Event(event="away", screen=page, response_ms=0, amount=away / 1000))
    words = form.raw("pasted").split()
    pastes = [match.groups() for match in map(_PASTE.fullmatch, words) if match]
    if len(words) > MAX_PASTES or len(pastes) < len(words):
        form.refuse_page()
        return []
    question_in = {}
    if pastes and isinstance(screen, ScreenWithQuestions):
        question_in = {each.field: each.question.name for each in screen.questions_on_page(visit)}
    for field_name, milliseconds, characters in pastes:
        event = Event(
            event="pasted",
            screen=page,
            response_ms=form.as_milliseconds(milliseconds),
            term=question_in.get(field_name),
            amount=float(characters),
        )
        rows.append(event)
    return rows


def simulate_focus(visit: PageVisit, respondent: Respondent) -> dict[str, str]:
    """Return the field `away` of a simulated person, who never pastes."""
    if not records_focus_and_pasting(visit):
        return {}
    return {"away": str(round(1000 * respondent.seconds_away()))}
