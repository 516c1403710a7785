"""Open the database that DATABASE_URL names, index it, and keep its transactions apart."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from otree import database
from otree.models import BasePlayer

from study_pages.otree_changes.patching import replace, require, wrap

_EXPORTS = ("custom_export_app", "export_app", "export_wide")


def apply() -> None:
    _add_indexes()
    url = require("database:engine").url
    if url.get_backend_name() == "sqlite":
        _lock_exports_and_new_sessions()
        if not database.IN_MEMORY:
            _open_sqlite_file(url.database)
    else:
        # Each request gets a connection that is tested first, so a database may restart.
        # With "values", a page's rows of one table travel as one statement, and not one each.
        pool = sql.create_engine(
            url, pool_pre_ping=True, max_overflow=-1, executemany_mode="values"
        )
        require("database:DBSession").configure(bind=pool)
        for name in _EXPORTS:
            wrap(f"export:{name}", _in_one_transaction)
            replace(f"channels.consumers:{name}", require(f"export:{name}"))


def _add_indexes() -> None:
    """Index oTree's tables, or each page would scan the slots of all sessions."""
    slots = require("models:Participant.__table__").c
    sql.Index("recstudy_labels", slots.label)
    sql.Index("recstudy_free_slots", slots.session_id, slots.visited, slots.id)

    @sql.event.listens_for(BasePlayer, "instrument_class", propagate=True)
    def index_players(_: Any, player: Any) -> None:
        sql.Index(f"{player.__table__.name}_participant", player.__table__.c.participant_id)


def _lock_exports_and_new_sessions() -> None:
    """Make exports and the creation of sessions take oTree's lock, which they would skip.

    On SQLite they share one connection with all requests, so they could commit or roll back half of
    a participant's page.
    """
    replace("channels.consumers:BaseCreateSession.lock", require("middleware:lock2"))
    replace("middleware:PATHS_WITHOUT_LOCK", set())


def _open_sqlite_file(name: str | None) -> None:
    """Use the file that DATABASE_URL names. By itself, oTree always opens ./db.sqlite3."""
    if name in (None, "", ":memory:"):
        raise SystemExit("DATABASE_URL names no file, so a restart would lose all data.")
    wanted = Path(str(name)).resolve()
    default = Path(require("database:DB_FILE")).resolve()
    if wanted == default:
        return
    is_new = not wanted.is_file() or wanted.stat().st_size == 0
    if _holds_sessions(default) and is_new:
        raise SystemExit(
            f"DATABASE_URL names the new file {wanted}, but {default} holds sessions. To go on "
            "with them, move that file there. To start empty, give it another name."
        )
    try:
        connection = sqlite3.connect(wanted, check_same_thread=False)
    except sqlite3.OperationalError:
        raise SystemExit(
            f"DATABASE_URL names {wanted}, which cannot be opened. Is its folder there, and "
            "may the server write to it?"
        ) from None
    replace("database:sqlite_disk_conn", connection)


def _holds_sessions(file: Path) -> bool:
    with closing(sqlite3.connect(file)) as connection:
        if "otree_session" not in database.get_schema(connection):
            return False
        return connection.execute("SELECT 1 FROM otree_session").fetchone() is not None


def _in_one_transaction(export: Callable[..., None]) -> Callable[..., None]:
    """Wrap an export, so that it sees all tables as they were at one moment.

    Otherwise a page that is stored meanwhile could appear without its answers.
    """

    def export_at_one_moment(*arguments: Any, **options: Any) -> None:
        database.db.commit()  # Only a new transaction can take another isolation level.
        database.db._db.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        export(*arguments, **options)

    return export_at_one_moment
