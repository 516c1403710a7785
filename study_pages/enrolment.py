"""From an oTree session and participant to a run of the study."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import unquote

from otree.database import IN_MEMORY
from otree.models import Participant, Session
from otree.session import CreateSessionInvalidArgs

from recommender_core.analysis.export.writer import score_column
from recommender_core.errors import InputError, InputErrors, Objection
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.screens.run import Run
from recommender_core.files.tables.writing import as_text
from recommender_core.study import Study
from recommender_core.study.readiness import launch_warnings
from study_pages import snapshots, storage
from study_pages.configs import FORCE, MIRRORED, factor_field
from study_pages.studies import study_named, study_on_disk, take_up
from study_pages.versions import first_usable, in_mode

HIDES_IMAGE_NAMES = "hides_image_names"
"""In the `vars` of every session that release 0.3.0 or a later one has made."""


def forced_levels(session: Session) -> dict[str, str]:
    typed = {key: str(value).strip().lower() for key, value in session.config.items()}
    return {k.removeprefix(FORCE): v for k, v in typed.items() if k.startswith(FORCE) and v}


def language_of(session: Session) -> str:
    return str(session.config.get("language", "")).strip().lower()


def uses_prolific(session: Session) -> bool:
    return bool(session.config.get("prolific", True))


def kind_of(session: Session) -> str:
    if session.config.get("use_browser_bots"):
        return "bot"
    if session.is_demo:
        return "demo"
    return "test" if session.config.get("test_run") or forced_levels(session) else "real"


def _check_settings(session: Session, study: Study) -> None:
    study.check_language(language_of(session))
    study.check_forced(forced_levels(session))


def _check_launch(session: Session, study: Study) -> None:
    """A study that `check` objects to may be rehearsed, but takes no new real participants."""
    # `otree test` and devserver keep their data in memory, and are no launch.
    if kind_of(session) == "real" and not IN_MEMORY:
        warnings = launch_warnings(study, prolific=uses_prolific(session))
        objections: list[InputError] = [each for each in warnings if isinstance(each, Objection)]
        if objections:
            raise InputErrors(objections)


def open_session(session: Session) -> None:
    """Refuses settings that cannot work, before anyone arrives."""
    try:
        on_disk = study_on_disk(session.config["name"])
        _check_settings(session, on_disk)
        _check_launch(session, on_disk)
        study = take_up(session.config["name"])
    except InputError as error:
        raise CreateSessionInvalidArgs(str(error)) from None
    # A pilot stays a pilot when a model is trained while it runs.
    session.vars["mode"] = study.mode
    session.vars["devserver"] = IN_MEMORY
    session.vars[HIDES_IMAGE_NAMES] = True
    storage.note_version(study, session.id)
    snapshots.keep(session)


def procedure_for(name: str, mode: str) -> Procedure:
    """From the study on disk, whatever a session has met."""
    return in_mode(study_named(name), mode)


def procedure_for_newcomers(session: Session) -> tuple[Procedure, str | None]:
    """With what speaks against the study from disk, if they get an earlier version."""

    def obstacle(procedure: Procedure) -> str | None:
        try:
            _check_settings(session, procedure.study)
        except InputError as error:
            return f"The session's settings no longer fit the study: {error}"
        return None

    return first_usable(session, obstacle)


def enrol(participant: Participant, ids: Mapping[str, str | None] | None = None) -> Run:
    session = participant.session
    procedure, _ = procedure_for_newcomers(session)
    run = procedure.start(
        participant=participant.code,
        session=session.code,
        session_kind="bot" if participant._is_bot else kind_of(session),
        language=language_of(session),
        seed=secrets.randbits(31),
        now=datetime.now(UTC),
        forced=forced_levels(session),
        prolific=uses_prolific(session),
    )
    if participant.label and (label := unquote(participant.label)).isprintable():
        run.person.prolific_pid = label
    run.person.devserver = IN_MEMORY
    for column, value in (ids or {}).items():
        setattr(run.person, column, value)
    storage.note_version(procedure.study, session.id)
    storage.insert_run(run, participant.id, session.id)
    mirror(run, participant)
    return run


def mirror(run: Run, participant: Participant) -> None:
    """Repeat conditions and scores where oTree's wide export finds them."""
    values = {field: getattr(run.person, column) for field, column in MIRRORED.items()}
    values |= {score_column(name): score for name, score in run.scores.items()}
    values |= {factor_field(factor): level for factor, level in run.cell.items()}
    participant.vars.update({k: as_text(v) if isinstance(v, str) else v for k, v in values.items()})
