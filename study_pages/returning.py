"""Someone's own pages by their link, when the room is closed or the study is edited or gone."""

from collections.abc import Iterator
from itertools import islice

from otree.database import dbq
from otree.models import Participant, Session
from starlette.responses import Response

from recommender_core.experiment.plan.identity import Query, clean_id, ids_in, label_for
from recommender_core.experiment.plan.panel import PROLIFIC, SERVICES
from recommender_core.experiment.screens.debrief.way_back import has_way_back
from recommender_core.experiment.screens.run import Run
from study_pages import storage
from study_pages.proof import to_own_page

_SUBMISSION = ("prolific_study_id", "prolific_session_id")
_MAX_PARAMETERS = 12


def way_back(
    name: str, query: Query, session: Session | None = None, *, only_with_code: bool = False
) -> Response | None:
    """To their part in this session, or else to the latest that began with the same link.

    It needs nothing of the study: each person's link is read as it was when they arrived.
    """
    for slot, run in _named_in(query, name):
        service = SERVICES[run.person.panel or PROLIFIC]
        ids = ids_in(query, run.memory.get("id_parameter", service.id_parameter), service)
        if label_for(ids["prolific_pid"] or "") != slot.label:
            continue
        same_link = all(getattr(run.person, column) == ids[column] for column in _SUBMISSION)
        theirs = same_link or (session is not None and slot.session_id == session.id)
        if theirs and (has_way_back(run) or not only_with_code):
            return to_own_page(slot)
    return None


def _named_in(query: Query, name: str) -> Iterator[tuple[Participant, Run]]:
    values = islice(filter(None, map(clean_id, query.values())), _MAX_PARAMETERS)
    slots = dbq(Participant).filter(Participant.label.in_([label_for(value) for value in values]))
    for slot in slots.order_by(Participant.id.desc()):
        run = storage.load_run(slot.id)
        if run is not None and run.person.study == name:
            yield slot, run
