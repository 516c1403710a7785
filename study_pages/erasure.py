"""Removing one person from the database. A blank row remains, so that they are still counted."""

from datetime import UTC, datetime

import sqlalchemy as sql
from otree import common2, database
from otree.common import random_chars_8
from otree.database import db, dbq
from otree.models import Participant
from otree.models_concrete import ChatMessage, PageTimeBatch, ParticipantVarsFromREST

from recommender_core.experiment import records
from recommender_core.experiment.plan.identity import label_for
from recommender_core.experiment.screens.run import Run
from study_pages import snapshots, storage
from study_pages.tables import ROWS

_OF_THE_SESSION = (
    *("study", "session", "session_kind", "mode", "language", "devserver", "panel"),
    *("study_fingerprint", "model_fingerprint", "model_simulated"),
)
"""The columns that stay: they say nothing about the person."""
_OTREE_TRACES = (
    *("label", "time_started_utc", "_last_page_timestamp", "_last_request_timestamp"),
    *("_current_page_name", "_current_app_name", "_current_form_page_url", "_round_number"),
)


def slots_named(typed: str) -> list[Participant]:
    """In all sessions: those with this ID, or with this participant code and its owner's ID."""
    visited = dbq(Participant).filter_by(visited=True)
    by_code = visited.filter_by(code=typed.strip().lower()).first()
    if by_code and not by_code.label:
        return [by_code]
    label = by_code.label if by_code else label_for(typed)
    # A database may hold labels with the rest of the link glued on.
    glued = Participant.label.startswith(label + label_for("?prolific_pid="), autoescape=True)
    return visited.filter((Participant.label == label) | glued).order_by(Participant.id).all()


def erase(slots: list[Participant]) -> None:
    common2.write_page_completion_buffer()
    for slot in slots:
        code = random_chars_8()  # The old one is in their browser, and in earlier exports.
        _erase_ours(slot, code)
        _erase_otrees(slot, code)
    remove_leftovers()


def remove_leftovers() -> None:
    """After a person or a session is deleted: the copies that the database would still hold."""
    snapshots.remove_stray_files()
    db.commit()
    if database.engine.url.get_backend_name() == "sqlite":
        storage.execute(sql.text("VACUUM"))  # Deleted rows would stay readable in the file.


def _erase_ours(slot: Participant, code: str) -> None:
    for table in ROWS.values():
        storage.execute(table.delete().where(table.c.participant_id == slot.id))
    if (run := storage.load_run(slot.id)) is None:
        return
    now = records.timestamp(datetime.now(UTC))
    blank = records.Participant(
        participant=code,
        status=records.ERASED,
        # Attrition by cell needs these two, and they do not tell who it was.
        cell=run.person.cell,
        screen=run.person.screen,
        last_seen_at=now,
        finished_at=now,
        **{name: getattr(run.person, name) for name in _OF_THE_SESSION},
    )
    storage.save_page(Run(blank), [], slot.id)


def _erase_otrees(slot: Participant, code: str) -> None:
    field = f",{slot.code},"
    for batch in dbq(PageTimeBatch).filter(PageTimeBatch.text.contains(field)):
        batch.text = "".join(row for row in batch.text.splitlines(True) if field not in row)
    dbq(ChatMessage).filter_by(participant_id=slot.id).delete()
    for waiting in dbq(ParticipantVarsFromREST):
        if label_for(waiting.participant_label or "") == slot.label:
            db.delete(waiting)
    slot.vars.clear()
    slot.vars["study_status"] = records.ERASED
    for column in _OTREE_TRACES:
        setattr(slot, column, None)
    slot.code = code
    slot._index_in_pages = slot._max_page_index
