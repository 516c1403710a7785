"""Render the Report tab, on which a researcher watches a session and is warned of any danger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from otree.models import Session

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.monitoring import Overview, overview_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.run import Run
from recommender_core.study import Study
from study_pages import storage
from study_pages.admin.pages import server_warnings, study_downloads
from study_pages.admin.rooms import room_to_enter, room_warnings
from study_pages.balancing import page_lengths, sessions_of_sample
from study_pages.configs import warnings_of
from study_pages.links import link_to
from study_pages.plugin_calls import is_waiting
from study_pages.responses import RENDERER
from study_pages.sessions import kind_of, procedure_for_newcomers, uses_panel
from study_pages.versions.choosing import procedure_for_run
from study_pages.versions.on_disk import has_waiting_edit

_TEMPLATE = "consent/monitor.html"
_FEW_SLOTS = 0.1
"""The tab warns once less than this share of a session's slots is free."""


def admin_report(session: Session) -> str:
    """Return the HTML of the session's Report tab. It offers the data even of a broken study."""
    downloads = study_downloads(session.code)
    try:
        procedure, fault_on_disk = procedure_for_newcomers(session)
    except InputError as error:
        dangers = ["Participants cannot go on until this is mended:", *str(error).splitlines()]
        return RENDERER.template(
            _TEMPLATE, dangers=dangers, notes=[], overview=None, room=None, downloads=downloads
        )

    runs = storage.runs_of(session.id)
    sample = sessions_of_sample(session)
    other_sessions = [other for other in sample if other.id != session.id]
    runs_elsewhere = []
    for other in other_sessions:
        runs_elsewhere += storage.runs_of(other.id)
    lengths = page_lengths(sample, procedure)
    overview = overview_of(runs, procedure, datetime.now(UTC), runs_elsewhere, lengths)
    slots_left = session.pp_set.filter_by(visited=False).count()
    waiting = set(filter(is_waiting, (run.person.participant for run in runs)))
    return RENDERER.template(
        _TEMPLATE,
        dangers=[
            *_recommender_warnings(overview),
            *room_warnings(session),
            *server_warnings(),
            *_edit_warnings(session, fault_on_disk),
            *_warnings_about_people_midway(session, runs, None if fault_on_disk else procedure),
            *_session_warnings(session, procedure.study),
            *_slot_warnings(session, overview, slots_left),
        ],
        notes=list(_notes(overview, procedure.mode, len(waiting))),
        waiting=waiting,
        overview=overview,
        room=room_to_enter(session),
        other_sessions=[other.code for other in other_sessions],
        slots_left=slots_left,
        slots=session.num_participants,
        link=link_to(session),
        downloads=downloads,
        runs=runs,
        procedure=procedure,
    )


def _recommender_warnings(overview: Overview) -> Iterator[str]:
    for failure, count in overview.paused.items():
        yield (
            f"{count} participant(s) see the paused page, because a recommender failed. Their "
            f"answers are stored, and they can reload once it works. {failure}"
        )


def _edit_warnings(session: Session, fault_on_disk: str | None) -> Iterator[str]:
    """Warn if newcomers do not get the study as it is on disk, because of a fault or not yet."""
    if fault_on_disk:
        yield (
            "Everyone is served an older version of the study until this is mended: "
            f"{fault_on_disk}"
        )
    if has_waiting_edit(session.config["name"]):
        yield (
            "The study's folder was edited after the server read it. The edit takes effect, in "
            "this session too, at the next restart or new session of this study."
        )


def _warnings_about_people_midway(
    session: Session, runs: Sequence[Run], from_disk: Procedure | None
) -> Iterator[str]:
    """Warn of those who cannot go on with the version from disk, which is None if unusable."""
    by_version: Counter[str] = Counter()
    paused_by_cause: Counter[str] = Counter()
    for run in runs:
        if run.person.finished_at:
            continue
        if from_disk and not from_disk.obstacle(run):
            continue
        try:
            by_version[procedure_for_run(session, run).study.version] += 1
        except InputError as error:
            paused_by_cause[str(error)] += 1
    for version, count in by_version.items():
        yield (
            f"{count} participant(s) are served an older version of the study ({version}), "
            "because they cannot go on with the one on disk."
        )
    for cause, count in paused_by_cause.items():
        yield f"{count} participant(s) see the paused page. {cause} Undo that edit, and restart."


def _session_warnings(session: Session, study: Study) -> Iterator[str]:
    """Warn if the session is not the real experiment, and of whatever `check` would warn of."""
    kind = kind_of(session)
    if kind != "real":
        yield f"This is a {kind} session, so analysis and payments leave it out unless asked."
    if session._vars["mode"] != study.mode:
        yield "This session stays a pilot. Create a new one to run the experiment with the model."
    for warning in warnings_of(study, from_panel=uses_panel(session)):
        yield str(warning)


def _slot_warnings(session: Session, overview: Overview, slots_left: int) -> Iterator[str]:
    """Warn if a real session will run out of slots before its sample is complete."""
    if kind_of(session) != "real":
        return
    if slots_left < overview.arrivals_needed:
        yield (
            f"The planned sample needs about {overview.arrivals_needed} more arrivals, and "
            f"{slots_left} slots are left. Create a session with more."
        )
    elif slots_left < _FEW_SLOTS * session.num_participants and not overview.is_filled:
        yield "Few slots are left. When there are none, newcomers are turned away."


def _notes(overview: Overview, mode: str, waiting: int) -> Iterator[str]:
    """Yield what the researcher should know of the session, although it is no danger."""
    if mode == PILOT:
        yield "This session is a pilot: it collects data to train on, and assigns no conditions."
    if waiting:
        yield f"{waiting} participant(s) are waiting for a plug-in, and will go on by themselves."
    if overview.study_changed:
        yield "The study or its model has changed since the first participants arrived."
