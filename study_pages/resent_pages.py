"""Telling a person when they send other answers to a page that is already stored.

That happens in a second tab, or after the server's reply was lost. The first answers stand. The
same answers sent twice, as by a double click, need no word.
"""

import hashlib
import re
from collections.abc import Mapping

from otree.models import Participant

from recommender_core.experiment.records import SCREENED_OUT
from recommender_core.experiment.screens.run import Run

_LAST_SENT, _HAS_UNSAVED = "last_page_sent", "has_unsaved_answers"
_NO_ANSWER = re.compile(r"step|away|pasted|openings|answers_checked|ms_\w+|played_\d+")


def _answers_in(values: Mapping[str, str]) -> list[tuple[str, str]]:
    """Without what the page's scripts measure, which differs each time that it is sent."""
    return sorted((k, v) for k, v in values.items() if v and not _NO_ANSWER.fullmatch(k))


def _digest(values: Mapping[str, str]) -> str:
    return hashlib.sha256(ascii((values["step"], _answers_in(values))).encode()).hexdigest()[:16]


def note_stored(participant: Participant, run: Run, values: Mapping[str, str]) -> None:
    # A few short answers can be guessed from their digest, and those who are screened out are
    # promised that none is kept.
    participant.vars[_LAST_SENT] = None if run.person.status == SCREENED_OUT else _digest(values)


def note_if_unsaved(participant: Participant, run: Run, values: Mapping[str, str]) -> None:
    """Remember to tell the person, if this form is of an earlier page and may hold changes."""
    if values.get("step", run.token) == run.token or not _answers_in(values):
        return
    if _digest(values) != participant.vars.get(_LAST_SENT):
        participant.vars[_HAS_UNSAVED] = True


def take_notice(participant: Participant) -> bool:
    """Whether the page now shown must say that answers were not saved. It is said once."""
    return bool(participant.vars.pop(_HAS_UNSAVED, False))
