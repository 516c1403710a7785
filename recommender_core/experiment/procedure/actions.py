"""Take the actions that a browser sends: each one once, in order, and within limits.

Each loading of a page is a *sender*, which counts its actions from 1. It keeps an action until the
server has answered for it, and so may send it several times. The run remembers each sender's last
count, and skips whatever does not come after it.
"""

from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE, Row
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.form import MAX_MILLISECONDS

MAX_PER_REQUEST = 50
MAX_PER_PAGE = 3000
MAX_VALUE_LENGTH = 5000
_WITHOUT_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store that character.
_Word = Annotated[str, StringConstraints(max_length=200, pattern=_WITHOUT_NUL)]


class SentAction(BaseModel):
    """A SentAction is an Action as it travels, with what makes it count only once."""

    model_config = ConfigDict(extra="forbid", strict=True)

    sender: Annotated[str, StringConstraints(pattern=r"^[a-z0-9]{1,16}$")]
    count: int = Field(ge=1, le=1_000_000)
    kind: _Word
    item: _Word = ""
    value: Annotated[str, StringConstraints(max_length=MAX_VALUE_LENGTH, pattern=_WITHOUT_NUL)] = ""
    field: _Word = ""
    ms: int = Field(0, ge=0, le=MAX_MILLISECONDS)


class ActionRequest(BaseModel):
    """An ActionRequest is the JSON of one request. With no actions, it just asks for news."""

    model_config = ConfigDict(extra="forbid", strict=True)

    step: _Word
    """The token of the page on which the actions were taken."""
    redraws: int = 0
    """The page shows the fragment that was drawn after so many redraws."""
    actions: list[SentAction] = Field([], max_length=MAX_PER_REQUEST)

    def is_for_open_page(self, run: Run) -> bool:
        person = run.person
        is_shown = person.status == ACTIVE and run.memory.prepared_page == person.screen
        return is_shown and self.step == run.token


class Receipt(NamedTuple):
    """A Receipt says what came of a request's actions."""

    rows: list[Row]
    taken: int
    refused: int


def take_actions(procedure: Procedure, run: Run, request: ActionRequest, now: datetime) -> Receipt:
    """Take those of the request's actions that are new. A refused one does not stop the others."""
    memory = run.memory
    rows: list[Row] = []
    taken = refused = 0
    for sent in request.actions:
        if sent.count <= memory.last_actions.get(sent.sender, 0):
            continue
        try:
            if memory.actions_taken >= MAX_PER_PAGE:
                raise Refused
            action = Action(sent.kind, sent.item, sent.value, sent.field, sent.ms)
            rows += procedure.act(run, action, now)
        except Refused:
            refused += 1
            continue
        taken += 1
        memory.actions_taken += 1
        memory.last_actions[sent.sender] = sent.count
    return Receipt(rows, taken, refused)
