"""Earlier versions of the studies, kept in the database for the people who began with them."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sql
from otree.models import Session

from recommender_core.errors import InputError
from recommender_core.study import Study, load_study
from study_pages.archive import link_other_files, stray_files, unpack, without
from study_pages.storage import execute
from study_pages.studies import folder_of, served
from study_pages.tables import SNAPSHOTS, VERSIONS

_snapshot, _version = SNAPSHOTS.c, VERSIONS.c
_OF_STUDY = _snapshot.study == sql.bindparam("name")
_IS_KEPT = (
    sql.select([_snapshot.id]).where(_OF_STUDY).where(_snapshot.digest == sql.bindparam("content"))
)
_ALL = (
    sql.select([_snapshot.fingerprints, _snapshot.digest])
    .where(_OF_STUDY)
    .order_by(_snapshot.id.desc())
)
_MET = (
    _ALL.where(_version.fingerprints == _snapshot.fingerprints)
    .where(_version.session_id == sql.bindparam("owner"))
    .order_by(None)
    .order_by(_version.id.desc())
)

_confirmed: dict[str, str] = {}
"""By session code, the digest that was last found in the database. It saves each page a query."""
_restored: dict[tuple[str, str], Study] = {}
_folders: list[tempfile.TemporaryDirectory[str]] = []


def keep(session: Session) -> Study:
    """The study being served, whose folder is in the database afterwards."""
    study, archive = served(session.config["name"])
    if _confirmed.get(session.code) == archive.digest:
        return study
    if execute(_IS_KEPT, {"name": study.name, "content": archive.digest}).first():
        _confirmed[session.code] = archive.digest
        return study
    # The same version with other comments or codes is replaced, as is one that no session met.
    same = (_snapshot.study == study.name) & (_snapshot.fingerprints == study.version)
    unused = _snapshot.fingerprints.notin_(sql.select([_version.fingerprints]))
    execute(SNAPSHOTS.delete().where(same | (unused & (_snapshot.study == study.name))))
    _confirmed.clear()
    row = {"study": study.name, "fingerprints": study.version, "digest": archive.digest}
    execute(SNAPSHOTS.insert(), row | {"archive": archive.content()})
    return study


def earlier_versions(name: str, session_id: int | None, first: str = "") -> Iterator[Study]:
    """Those that the session met, or all: the newest first, but before it any that starts so."""
    found = execute(_ALL if session_id is None else _MET, {"name": name, "owner": session_id})
    for _, digest in sorted(found, key=lambda row: not row.fingerprints.startswith(first)):
        try:
            yield _restored.get((name, digest)) or _restore(name, digest)
        except (InputError, OSError) as error:
            logging.getLogger(__name__).error("An earlier version cannot run:\n%s", error)


def restored_versions(name: str) -> list[Study]:
    return [study for study in _restored.values() if study.name == name]


def remove_stray_files() -> None:
    """From every stored copy. Release 0.2.0 kept exports that lay in a study's folder."""
    copies = execute(sql.select([_snapshot.id, _snapshot.study, _snapshot.digest])).fetchall()
    for row_id, name, digest in copies:
        # One at a time, because each may be as large as a model.
        content = execute(sql.select([_snapshot.archive]).where(_snapshot.id == row_id)).scalar()
        if not (strays := stray_files(content)):
            continue
        # The digest stays as the name of this copy.
        update = SNAPSHOTS.update().where(_snapshot.id == row_id)
        execute(update.values(archive=without(content, strays)))
        if unpacked := _restored.get((name, digest)):
            for stray in strays:
                (unpacked.folder / stray).unlink(missing_ok=True)
            link_other_files(unpacked.folder, folder_of(name))


def _restore(name: str, digest: str) -> Study:
    query = sql.select([_snapshot.archive]).where(_snapshot.digest == digest)
    scratch = tempfile.TemporaryDirectory(prefix="recstudy-")
    folder = Path(scratch.name, name)
    unpack(execute(query).scalar(), folder, folder_of(name))
    _restored[name, digest] = load_study(folder)
    _folders.append(scratch)
    return _restored[name, digest]
