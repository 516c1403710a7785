"""Keep a snapshot of each version of a study in the database, for those who began with it.

A snapshot is an archive of the study's files. It is restored into a temporary folder, and loaded
from there like any study.
"""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sql
from otree.models import Session

from recommender_core.errors import InputError
from recommender_core.models.plugins.runners import plugins_run_by
from recommender_core.models.plugins.workers import InWorkers
from recommender_core.study import Study, load_study
from study_pages.storage import execute
from study_pages.tables import SNAPSHOTS, VERSIONS
from study_pages.versions.archive import link_other_files, stray_files, unpack, without_files
from study_pages.versions.on_disk import (
    archive_if_plugins_edited,
    folder_of,
    served_study_and_archive,
)

_snapshot = SNAPSHOTS.c
_version = VERSIONS.c
_OF_STUDY = _snapshot.study == sql.bindparam("name")
_FIND_SNAPSHOT = (
    sql.select([_snapshot.id]).where(_OF_STUDY).where(_snapshot.digest == sql.bindparam("content"))
)
_SNAPSHOTS = sql.select([_snapshot.fingerprints, _snapshot.digest]).where(_OF_STUDY)
_SNAPSHOTS_OF_STUDY = _SNAPSHOTS.order_by(_snapshot.id.desc())
_SNAPSHOTS_OF_SESSION = (
    _SNAPSHOTS.where(_version.fingerprints == _snapshot.fingerprints)
    .where(_version.session_id == sql.bindparam("owner"))
    .order_by(_version.id.desc())
)

_digests_known_to_be_stored: dict[str, str] = {}
"""The keys are session codes. Remembering each session's digest saves every page a query."""
_restored: dict[tuple[str, str], Study] = {}
"""The keys are a study's name and a snapshot's digest."""
_temporary_folders: list[tempfile.TemporaryDirectory[str]] = []
"""A temporary folder is deleted as soon as nothing refers to it, so they are all kept here."""


def store_served_study(session: Session) -> Study:
    """Make sure that the database has a snapshot of the served study, and return that study."""
    study, archive = served_study_and_archive(session.config["name"])
    if _digests_known_to_be_stored.get(session.code) == archive.digest:
        return study
    if execute(_FIND_SNAPSHOT, {"name": study.name, "content": archive.digest}).first():
        _digests_known_to_be_stored[session.code] = archive.digest
        return study
    # The new snapshot replaces one that differs only in comments or completion codes, and any that
    # no session has met.
    same_version = _snapshot.fingerprints == study.version
    unused = _snapshot.fingerprints.notin_(sql.select([_version.fingerprints]))
    execute(SNAPSHOTS.delete().where(_snapshot.study == study.name).where(same_version | unused))
    _digests_known_to_be_stored.clear()
    row = {"study": study.name, "fingerprints": study.version, "digest": archive.digest}
    execute(SNAPSHOTS.insert(), row | {"archive": archive.content()})
    return study


def stored_versions(name: str, session_id: int | None, preferred: str = "") -> Iterator[Study]:
    """Yield the versions of a study that a session has met, or without a session, all of them.

    Any whose `Study.version` begins with `preferred` come first, and otherwise the newest do.
    """
    query = _SNAPSHOTS_OF_STUDY if session_id is None else _SNAPSHOTS_OF_SESSION
    snapshots = execute(query, {"name": name, "owner": session_id})
    for _, digest in sorted(snapshots, key=lambda row: not row.fingerprints.startswith(preferred)):
        try:
            yield _restore(name, digest)
        except (InputError, OSError) as error:
            logging.getLogger(__name__).error("An earlier version cannot run:\n%s", error)


def restored_versions(name: str) -> list[Study]:
    """Return the versions of a study that this server has restored so far. It makes no query."""
    return [study for study in _restored.values() if study.name == name]


def folder_as_served(study: Study) -> Path:
    """Return a folder from which a worker can load the plug-ins that belong to this version.

    That is the study's own, unless an edit to them waits there for the next session or restart.
    """
    archive = archive_if_plugins_edited(study)
    return _restore(study.name, archive.digest).folder if archive else study.folder


def remove_stray_files() -> None:
    """Remove from every snapshot whatever is no part of its study, such as an export."""
    snapshots = execute(sql.select([_snapshot.id, _snapshot.study, _snapshot.digest])).fetchall()
    for row_id, name, digest in snapshots:
        # The archives are read one at a time, because each may be as large as a model.
        content = execute(sql.select([_snapshot.archive]).where(_snapshot.id == row_id)).scalar()
        strays = stray_files(content)
        if not strays:
            continue
        # The digest stays, because it serves as the snapshot's name.
        update = SNAPSHOTS.update().where(_snapshot.id == row_id)
        execute(update.values(archive=without_files(content, strays)))
        if restored := _restored.get((name, digest)):
            for stray in strays:
                (restored.folder / stray).unlink(missing_ok=True)
            link_other_files(restored.folder, folder_of(name))


def _restore(name: str, digest: str) -> Study:
    """Return the study in the snapshot with this digest, which is unpacked only once."""
    if (name, digest) not in _restored:
        content = execute(
            sql.select([_snapshot.archive]).where(_snapshot.digest == digest)
        ).scalar()
        scratch = tempfile.TemporaryDirectory(prefix="recstudy-")
        folder = Path(scratch.name, name)
        unpack(content, folder, folder_of(name))
        with plugins_run_by(InWorkers(patience=0)):  # A participant's request holds the lock.
            _restored[name, digest] = load_study(folder)
        _temporary_folders.append(scratch)
    return _restored[name, digest]
