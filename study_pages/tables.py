"""The database's tables, made from the record classes. None depends on a study's design."""

import sqlalchemy as sql
from otree.database import AnyModel

from recommender_core.experiment.records import ROW_TYPES, Participant, types_of
from study_pages.migrations import complete_tables

_SQL_TYPES: dict[object, type] = {
    str: sql.Text,
    int: sql.Integer,
    float: sql.Float,
    bool: sql.Boolean,
}


def _columns(record: type) -> list[sql.Column]:
    return [sql.Column(name, _SQL_TYPES[python]) for name, python in types_of(record).items()]


def _link(owner: str, **options: bool) -> sql.Column:
    """Deleting a session in the admin deletes its rows here too."""
    key = sql.ForeignKey(f"otree_{owner}.id", ondelete="CASCADE")
    return sql.Column(f"{owner}_id", sql.Integer, key, nullable=False, **options)


def _table(name: str, *parts: sql.schema.SchemaItem) -> sql.Table:
    return sql.Table(f"recstudy_{name}", AnyModel.metadata, *parts)


def _serial() -> sql.Column:
    return sql.Column("id", sql.Integer, primary_key=True)


PARTICIPANTS = _table(
    Participant.table,
    _link("participant", primary_key=True),
    _link("session"),
    *_columns(Participant),
    sql.Column("memory", sql.Text),
    sql.Index("recstudy_places", "session_id", "stratum", "cell", "status", "last_seen_at"),
)
ROWS: dict[type, sql.Table] = {
    row: _table(row.table, _serial(), _link("participant", index=True), *_columns(row))
    for row in ROW_TYPES
}
VERSIONS = _table(
    "versions",
    _serial(),
    _link("session", index=True),
    sql.Column("fingerprints", sql.Text),
    sql.Column("description", sql.Text),
)
SNAPSHOTS = _table(
    "snapshots",
    _serial(),
    sql.Column("study", sql.Text),
    sql.Column("fingerprints", sql.Text),
    sql.Column("digest", sql.Text),
    sql.Column("archive", sql.LargeBinary),
)

sql.event.listen(AnyModel.metadata, "after_create", complete_tables)
