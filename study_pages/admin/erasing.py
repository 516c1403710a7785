"""The admin's two steps to erase a person: finding their visits, and confirming them."""

from typing import Any, NamedTuple

from otree.models import Participant
from otree.views.cbv import AdminSessionPage
from starlette.requests import Request
from starlette.responses import Response

from recommender_core.experiment import records
from recommender_core.experiment.plan.panel import CONNECT, PROLIFIC
from study_pages import storage
from study_pages.admin.pages import framed
from study_pages.configs import is_study
from study_pages.erasure import erase, slots_named

_MAX_TYPED = 200


class FoundPerson(NamedTuple):
    slot: Participant
    person: records.Participant | None
    can_be_erased: bool
    """The tables of a researcher's own oTree apps are unknown here."""
    is_surely_theirs: bool
    """A lab's label or SONA's code may be someone else's in another session."""


def post(view: Any, request: Request, code: str) -> Response:
    """Find the visits of the person whom the form names, and erase those that are ticked."""
    form = view.get_post_data()
    typed = str(form.get("person", ""))[:_MAX_TYPED].replace("\0", "").strip()
    visits = [_visit(slot, view.session.id) for slot in slots_named(typed)] if typed else []
    ticked = form.getlist("visit")
    chosen = [visit.slot for visit in visits if visit.can_be_erased and visit.slot.code in ticked]
    if chosen:
        erase(chosen)
    context = AdminSessionPage.get_context_data(view)
    return framed(
        "tab",
        context,
        "erasure",
        typed=typed,
        visits=visits,
        erased=len(chosen),
        report=f"/AdminReport/{code}",
        csrf_field=context["csrftoken"],
    )


def _visit(slot: Participant, open_session: int) -> FoundPerson:
    run = storage.load_run(slot.id)
    person = run.person if run else None
    has_lasting_id = person is not None and person.panel in (PROLIFIC, CONNECT)
    is_theirs = has_lasting_id or slot.session_id == open_session
    return FoundPerson(slot, person, is_study(slot.session.config), is_theirs)
