"""Which version of its study a session's people are served.

The one from disk comes first, so that a mended typo reaches everyone. Whoever cannot go on with
it gets the one that they began with.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from otree.models import Session

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.run import Run
from recommender_core.study import Study
from study_pages import snapshots
from study_pages.studies import has_waiting_edit, procedure_of, study_named, study_names

Obstacle = Callable[[Procedure], str | None]


def in_mode(study: Study, mode: str) -> Procedure:
    if mode == EXPERIMENT and study.mode == PILOT:
        raise InputError("A running session needs this model.", file=study.folder / "model.npz")
    return procedure_of(study, mode)


def procedure_for_run(session: Session, run: Run) -> Procedure:
    """Raises InputError if no version lets this person go on."""
    person = run.person
    began_with = f"{person.study_fingerprint}/{person.model_fingerprint or ''}"

    def obstacle(procedure: Procedure) -> str | None:
        cause = procedure.obstacle(run)
        return cause and f"They cannot go on with the edited study, because {cause}."

    def another_debrief(procedure: Procedure) -> str | None:
        return "The study has changed." if procedure.differs_for(person) else None

    # The last page tells of the design that they went through, where that is still known.
    if person.finished_at and not person.study_changed:
        with suppress(InputError):
            return first_usable(session, another_debrief, began_with)[0]
    return first_usable(session, obstacle, began_with)[0]


def first_usable(
    session: Session, obstacle: Obstacle, preferred: str = ""
) -> tuple[Procedure, str | None]:
    """With what speaks against the study from disk, if anything does."""
    # `vars` would write the session back to the database for every participant.
    mode = session._vars["mode"]
    try:
        current = in_mode(snapshots.keep(session), mode)
        if (cause := obstacle(current)) is None:
            return current, None
    except InputError as error:
        cause = str(error)
    for study in snapshots.earlier_versions(session.config["name"], session.id, preferred):
        with suppress(InputError):
            if obstacle(procedure := in_mode(study, mode)) is None:
                return procedure, cause
    raise InputError(cause)


def last_known(name: str) -> Study:
    """For the notices outside a session."""
    try:
        return study_named(name)
    except InputError:
        for study in snapshots.earlier_versions(name, None):
            return study
        raise


def versions_in_use(name: str) -> Iterator[Study]:
    """Those whose images and media a page may have asked for."""
    if name in study_names():
        with suppress(InputError):
            yield study_named(name)
    yield from snapshots.restored_versions(name)


def version_warnings(session: Session, runs: Sequence[Run], set_aside: str | None) -> Iterator[str]:
    """For the Report tab. `set_aside` is why newcomers do not get the study from disk."""
    if set_aside:
        yield f"Everyone is served an older version of the study until this is mended: {set_aside}"
    if has_waiting_edit(session.config["name"]):
        yield (
            "The study's folder was edited after the server read it. The edit takes effect, in "
            "this session too, at the next restart or new session of this study."
        )
    older: Counter[str] = Counter()
    paused: Counter[str] = Counter()
    name = session.config["name"]
    current = None if set_aside else procedure_of(study_named(name), session._vars["mode"])
    for run in runs:
        if run.person.finished_at or (current and not current.obstacle(run)):
            continue
        try:
            older[procedure_for_run(session, run).study.version] += 1
        except InputError as error:
            paused[str(error)] += 1
    for version, count in older.items():
        yield (
            f"{count} participant(s) are served an older version of the study ({version}), "
            "because they cannot go on with the one on disk."
        )
    for cause, count in paused.items():
        yield f"{count} participant(s) see the paused page. {cause} Undo that edit, and restart."
