"""The admin's report on a session."""

from collections.abc import Iterator
from datetime import UTC, datetime

from otree.models import Session

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.monitoring import Overview, overview_of
from recommender_core.experiment.records import PILOT
from recommender_core.study import Study
from recommender_core.study.readiness import launch_warnings
from study_pages import storage
from study_pages.admin.downloads import study_downloads
from study_pages.admin.rooms import room_to_enter, room_warnings
from study_pages.admin.server import server_warnings
from study_pages.enrolment import kind_of, procedure_for_newcomers, uses_prolific
from study_pages.entry import link_to
from study_pages.places import page_lengths, sessions_of_sample
from study_pages.responses import RENDERER
from study_pages.versions import version_warnings

_TEMPLATE = "consent/monitor.html"
_FEW_SLOTS = 0.1


def admin_report(session: Session) -> str:
    downloads = study_downloads(session.code)
    try:
        procedure, set_aside = procedure_for_newcomers(session)
    except InputError as error:
        dangers = ["Participants cannot go on until this is mended:", *str(error).splitlines()]
        return RENDERER.template(
            _TEMPLATE, dangers=dangers, notes=[], overview=None, room=None, downloads=downloads
        )
    runs = storage.runs_of(session.id)
    sample = sessions_of_sample(session)
    others = [other for other in sample if other.id != session.id]
    elsewhere = [run for other in others for run in storage.runs_of(other.id)]
    lengths = page_lengths(sample, procedure)
    overview = overview_of(runs, procedure, datetime.now(UTC), elsewhere, lengths)
    slots_left = session.pp_set.filter_by(visited=False).count()
    return RENDERER.template(
        _TEMPLATE,
        dangers=[
            *_pauses(overview),
            *room_warnings(session),
            *server_warnings(),
            *version_warnings(session, runs, set_aside),
            *_session_dangers(session, procedure.study),
            *_lack_of_slots(session, overview, slots_left),
        ],
        notes=list(_notes(overview, procedure.mode)),
        overview=overview,
        room=room_to_enter(session),
        other_sessions=[other.code for other in others],
        slots_left=slots_left,
        slots=session.num_participants,
        link=link_to(session),
        downloads=downloads,
        runs=runs,
        procedure=procedure,
    )


def _pauses(overview: Overview) -> Iterator[str]:
    for failure, count in overview.paused.items():
        yield (
            f"{count} participant(s) see the paused page, because a recommender failed. Their "
            f"answers are stored, and they can reload once it works. {failure}"
        )


def _session_dangers(session: Session, study: Study) -> Iterator[str]:
    if (kind := kind_of(session)) != "real":
        yield f"This is a {kind} session, so analysis and payments leave it out unless asked."
    if session._vars["mode"] != study.mode:
        yield "This session stays a pilot. Create a new one to run the experiment with the model."
    yield from map(str, launch_warnings(study, prolific=uses_prolific(session)))


def _lack_of_slots(session: Session, overview: Overview, slots_left: int) -> Iterator[str]:
    if kind_of(session) != "real":
        return
    if slots_left < overview.arrivals_needed:
        yield (
            f"The planned sample needs about {overview.arrivals_needed} more arrivals, and "
            f"{slots_left} slots are left. Create a session with more."
        )
    elif slots_left < _FEW_SLOTS * session.num_participants and not overview.is_filled:
        yield "Few slots are left. When there are none, newcomers are turned away."


def _notes(overview: Overview, mode: str) -> Iterator[str]:
    if mode == PILOT:
        yield "This session is a pilot: it collects data to train on, and assigns no conditions."
    if overview.study_changed:
        yield "The study or its model has changed since the first participants arrived."
