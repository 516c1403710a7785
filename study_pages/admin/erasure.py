"""Erase one person from the database, on their request.

The researcher types an ID on the Report tab, sees that person's visits, and ticks those to erase.
A blank row remains of each visit, so that the person is still counted among those who arrived.
"""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sql
from otree import common2, database
from otree.common import random_chars_8
from otree.database import db, dbq
from otree.models import Participant
from otree.models_concrete import ChatMessage, PageTimeBatch, ParticipantVarsFromREST
from otree.views.cbv import AdminSessionPage
from starlette.responses import Response

from recommender_core.experiment import records
from recommender_core.experiment.plan.panel import CONNECT, PROLIFIC
from recommender_core.experiment.plan.participant_ids import label_for
from recommender_core.experiment.run import Run
from recommender_core.migrations import server_data
from study_pages import storage
from study_pages.admin.pages import render_in_frame
from study_pages.configs import is_study
from study_pages.plugin_calls import forget_results
from study_pages.tables import ROWS
from study_pages.versions.in_database import remove_stray_files

_MAX_TYPED_LENGTH = 200
_KEPT_COLUMNS = (
    *("study", "session", "session_kind", "mode", "language", "devserver", "panel"),
    *("study_fingerprint", "model_fingerprint", "model_simulated"),
    *("cell", "screen"),
)
"""These columns do not tell who the person was. Attrition by cell needs the last two."""
_CLEARED_OTREE_COLUMNS = (
    *("label", "time_started_utc", "_last_page_timestamp", "_last_request_timestamp"),
    *("_current_page_name", "_current_app_name", "_current_form_page_url", "_round_number"),
)


class FoundPerson(NamedTuple):
    """A FoundPerson is one visit that matches the typed ID, as the form lists it."""

    slot: Participant
    person: records.Participant | None
    can_be_erased: bool
    """A visit to a researcher's own oTree apps cannot be, because their tables are unknown here."""
    is_surely_theirs: bool
    """This is false if the ID, such as a lab's label, may be someone else's in that session."""


def answer_erasure_form(view: Any, session_code: str) -> Response:
    """Find the visits of the person whom the form names, and erase those that are ticked."""
    form = view.get_post_data()
    typed = str(form.get("person", ""))[:_MAX_TYPED_LENGTH].replace("\0", "").strip()
    slots = _slots_named(typed) if typed else []
    visits = [_describe_visit(slot, view.session.id) for slot in slots]
    ticked = form.getlist("visit")
    chosen = [visit.slot for visit in visits if visit.can_be_erased and visit.slot.code in ticked]
    if chosen:
        _erase(chosen)
    context = AdminSessionPage.get_context_data(view)
    return render_in_frame(
        "tab",
        context,
        "erasure",
        typed=typed,
        visits=visits,
        erased=len(chosen),
        report=f"/AdminReport/{session_code}",
        csrf_field=context["csrftoken"],
    )


def _slots_named(typed: str) -> list[Participant]:
    """Return a person's slots in all sessions, given their ID or one of their participant codes."""
    visited = dbq(Participant).filter_by(visited=True)
    by_code = visited.filter_by(code=typed.lower()).first()
    if by_code and not by_code.label:
        return [by_code]
    label = by_code.label if by_code else label_for(typed)
    is_overlong = Participant.label.startswith(
        server_data.overlong_label_prefix(label), autoescape=True
    )
    return visited.filter((Participant.label == label) | is_overlong).order_by(Participant.id).all()


def _describe_visit(slot: Participant, open_session_id: int) -> FoundPerson:
    run = storage.load_run(slot.id)
    person = run.person if run else None
    # Only these panels give a person the same ID in every study.
    has_lasting_id = person is not None and person.panel in (PROLIFIC, CONNECT)
    is_surely_theirs = has_lasting_id or slot.session_id == open_session_id
    return FoundPerson(slot, person, is_study(slot.session.config), is_surely_theirs)


def _erase(slots: list[Participant]) -> None:
    # oTree holds recent page times in memory. They must be in the database to be erased.
    common2.write_page_completion_buffer()
    for slot in slots:
        new_code = random_chars_8()  # The old code is in their browser, and in past exports.
        _erase_from_study_tables(slot, new_code)
        _erase_from_otree_tables(slot, new_code)
    remove_leftovers()


def _erase_from_study_tables(slot: Participant, new_code: str) -> None:
    """Delete the person's rows, and replace their run by a blank one."""
    for table in ROWS.values():
        storage.execute(table.delete().where(table.c.participant_id == slot.id))
    forget_results(slot.id, slot.code)
    run = storage.load_run(slot.id)
    if run is None:
        return
    now = records.timestamp(datetime.now(UTC))
    blank = records.Participant(
        participant=new_code,
        status=records.ERASED,
        last_seen_at=now,
        finished_at=now,
        **{name: getattr(run.person, name) for name in _KEPT_COLUMNS},
    )
    storage.save_page(Run(blank), [], slot.id)


def _erase_from_otree_tables(slot: Participant, new_code: str) -> None:
    """Delete what oTree keeps of the person: page times, chat, variables and the label."""
    code_in_csv = f",{slot.code},"
    for batch in dbq(PageTimeBatch).filter(PageTimeBatch.text.contains(code_in_csv)):
        lines = batch.text.splitlines(keepends=True)
        batch.text = "".join(line for line in lines if code_in_csv not in line)
    dbq(ChatMessage).filter_by(participant_id=slot.id).delete()
    for waiting in dbq(ParticipantVarsFromREST):
        if label_for(waiting.participant_label or "") == slot.label:
            db.delete(waiting)
    slot.vars.clear()
    slot.vars["study_status"] = records.ERASED
    for column in _CLEARED_OTREE_COLUMNS:
        setattr(slot, column, None)
    slot.code = new_code
    slot._index_in_pages = slot._max_page_index


def remove_leftovers() -> None:
    """Remove the copies that the database could still hold of a deleted person or session."""
    remove_stray_files()
    db.commit()
    if database.engine.url.get_backend_name() == "sqlite":
        storage.execute(sql.text("VACUUM"))  # Deleted rows would stay readable in the file.
