"""Choose the version of a study that a participant is served.

The version from disk is tried first, so that a mended typo reaches everyone. Whoever cannot go on
with it gets a version from the database, and if possible the one that they began with.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from otree.models import Session

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.run import Run
from recommender_core.study import Study
from study_pages.versions.in_database import restored_versions, store_served_study, stored_versions
from study_pages.versions.on_disk import served_study, study_names

FindObstacle = Callable[[Procedure], str | None]
"""Such a function returns the reason why a version cannot be used, or None if it can."""


def procedure_for_run(session: Session, run: Run) -> Procedure:
    """Return the procedure for this person's next page. Raise InputError if no version fits."""
    person = run.person
    began_with = f"{person.study_fingerprint}/{person.model_fingerprint or ''}"

    def obstacle_to_going_on(procedure: Procedure) -> str | None:
        if cause := procedure.obstacle(run):
            return f"They cannot go on with the edited study, because {cause}."
        return None

    def any_difference(procedure: Procedure) -> str | None:
        return "The study has changed." if procedure.differs_for(person) else None

    # The debrief should tell of the very design that they went through, if that is still known.
    if person.finished_at and not person.study_changed:
        with suppress(InputError):
            procedure, _ = first_usable_version(session, any_difference, began_with)
            return procedure
    procedure, _ = first_usable_version(session, obstacle_to_going_on, began_with)
    return procedure


def first_usable_version(
    session: Session, find_obstacle: FindObstacle, preferred: str = ""
) -> tuple[Procedure, str | None]:
    """Return the procedure of the first version that has no obstacle, or raise InputError.

    The second result is None if that is the version from disk, and otherwise says what speaks
    against that one. Among the stored versions, `preferred` names the one to try first.
    """
    # Reading `vars` in place of `_vars` would write the session to the database on every page.
    mode = session._vars["mode"]
    try:
        from_disk = procedure_in_mode(store_served_study(session), mode)
        cause = find_obstacle(from_disk)
        if cause is None:
            return from_disk, None
    except InputError as error:
        cause = str(error)
    for study in stored_versions(session.config["name"], session.id, preferred):
        with suppress(InputError):
            procedure = procedure_in_mode(study, mode)
            if find_obstacle(procedure) is None:
                return procedure, cause
    raise InputError(cause)


@lru_cache(maxsize=32)
def procedure_in_mode(study: Study, mode: str) -> Procedure:
    """Return the study's procedure as an experiment or a pilot, or raise InputError."""
    if mode == EXPERIMENT and study.mode == PILOT:
        raise InputError("A running session needs this model.", file=study.folder / "model.npz")
    return Procedure(study, mode)


def last_known_version(name: str) -> Study:
    """Return the served study or, if that is broken or gone, its newest stored version.

    It supplies the texts for notices outside any session. Raise InputError if there is none.
    """
    try:
        return served_study(name)
    except InputError:
        newest = next(stored_versions(name, None), None)
        if newest is None:
            raise
        return newest


def versions_in_use(name: str) -> Iterator[Study]:
    """Yield the versions of a study whose images and media a page may have asked for."""
    if name in study_names():
        with suppress(InputError):
            yield served_study(name)
    yield from restored_versions(name)
