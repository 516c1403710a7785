"""Read an oTree session's settings, and check them against the study when the session is made."""

from otree.database import IN_MEMORY
from otree.models import Session
from otree.session import CreateSessionInvalidArgs

from recommender_core.errors import InputError, InputErrors, Objection
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.migrations import server_data
from recommender_core.study import Study
from study_pages import storage
from study_pages.configs import FORCE_PREFIX, warnings_of
from study_pages.versions.choosing import first_usable_version
from study_pages.versions.in_database import store_served_study
from study_pages.versions.on_disk import start_serving, study_on_disk


def forced_levels(session: Session) -> dict[str, str]:
    """Return, by factor, the levels that the session's `force_FACTOR` settings give everybody."""
    levels = {}
    for key, value in session.config.items():
        level = str(value).strip().lower()
        if key.startswith(FORCE_PREFIX) and level:
            levels[key.removeprefix(FORCE_PREFIX)] = level
    return levels


def language_of(session: Session) -> str:
    return str(session.config.get("language", "")).strip().lower()


def uses_panel(session: Session) -> bool:
    """Return whether people come from a panel, and not to a lab. `prolific` means any panel."""
    return bool(session.config.get("prolific", True))


def kind_of(session: Session) -> str:
    """Return "bot", "demo", "test" or "real". Analysis and payments count only real sessions."""
    if session.config.get("use_browser_bots"):
        return "bot"
    if session.is_demo:
        return "demo"
    if session.config.get("test_run") or forced_levels(session):
        return "test"
    return "real"


def is_paid(session: Session) -> bool:
    """Return whether a panel rewards the people who finish this session."""
    return kind_of(session) == "real" and uses_panel(session)


def open_session(session: Session) -> None:
    """Prepare a session that oTree is creating, or refuse it if its settings cannot work."""
    name = session.config["name"]
    try:
        on_disk = study_on_disk(name)
        _check_settings(session, on_disk)
        _check_launch(session, on_disk)
        study = start_serving(name)
    except InputError as error:
        raise CreateSessionInvalidArgs(str(error)) from None
    # The mode is stored, so that a pilot stays a pilot when a model is trained while it runs.
    session.vars["mode"] = study.mode
    session.vars["devserver"] = IN_MEMORY
    server_data.mark_new_session(session.vars)
    storage.note_version(study, session.id)
    store_served_study(session)


def procedure_for_newcomers(session: Session) -> tuple[Procedure, str | None]:
    """Return the procedure that the session's next newcomer gets, or raise InputError.

    If that is a stored version, the second result says what speaks against the one from disk.
    """

    def find_obstacle(procedure: Procedure) -> str | None:
        try:
            _check_settings(session, procedure.study)
        except InputError as error:
            return f"The session's settings no longer fit the study: {error}"
        return None

    return first_usable_version(session, find_obstacle)


def _check_settings(session: Session, study: Study) -> None:
    """Raise InputError unless the study has the session's language and its forced levels."""
    study.check_language(language_of(session))
    study.check_forced(forced_levels(session))


def _check_launch(session: Session, study: Study) -> None:
    """Raise InputError if the session is real, and `recstudy check` objects to the study."""
    # `otree test` and devserver keep their data in memory, and are no launch.
    if kind_of(session) != "real" or IN_MEMORY:
        return
    warnings = warnings_of(study, from_panel=uses_panel(session))
    objections: list[InputError] = [each for each in warnings if isinstance(each, Objection)]
    if objections:
        raise InputErrors(objections)
