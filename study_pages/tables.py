"""Define the database's tables, from the classes in `recommender_core/experiment/records.py`.

No table depends on a study's design. They are plain SQLAlchemy tables beside oTree's own, so that
a page's rows are written in one statement.
"""

from typing import Any

import sqlalchemy as sql
from otree.database import AnyModel

from recommender_core.experiment.records import ROW_TYPES, Participant, types_of

_PREFIX = "recstudy_"
_SQL_TYPES: dict[object, type] = {
    str: sql.Text,
    int: sql.Integer,
    float: sql.Float,
    bool: sql.Boolean,
}


def _table(name: str, *parts: sql.schema.SchemaItem) -> sql.Table:
    return sql.Table(_PREFIX + name, AnyModel.metadata, *parts)


def _id_column() -> sql.Column:
    return sql.Column("id", sql.Integer, primary_key=True)


def _belongs_to(owner: str, **options: bool) -> sql.Column:
    """Return a foreign key to oTree's session or participant, whose deletion deletes the row."""
    key = sql.ForeignKey(f"otree_{owner}.id", ondelete="CASCADE")
    return sql.Column(f"{owner}_id", sql.Integer, key, nullable=False, **options)


def _columns(record: type) -> list[sql.Column]:
    return [sql.Column(name, _SQL_TYPES[python]) for name, python in types_of(record).items()]


PARTICIPANTS = _table(
    Participant.table,
    _belongs_to("participant", primary_key=True),
    _belongs_to("session"),
    *_columns(Participant),
    sql.Column("memory", sql.Text),
    sql.Index("recstudy_places", "session_id", "stratum", "cell", "status", "last_seen_at"),
)
"""This table holds each Run: its `person` in the columns, and its `memory` as JSON."""

ROWS: dict[type, sql.Table] = {
    row: _table(row.table, _id_column(), _belongs_to("participant", index=True), *_columns(row))
    for row in ROW_TYPES
}
"""Each class of row, such as Answer or Rating, has a table of its own."""

VERSIONS = _table(
    "versions",
    _id_column(),
    _belongs_to("session", index=True),
    sql.Column("fingerprints", sql.Text),
    sql.Column("description", sql.Text),
)
"""This table describes, for the export, each version of a study that a session has met."""

SNAPSHOTS = _table(
    "snapshots",
    _id_column(),
    sql.Column("study", sql.Text),
    sql.Column("fingerprints", sql.Text),
    sql.Column("digest", sql.Text),
    sql.Column("archive", sql.LargeBinary),
)
"""This table holds the files of those versions, so that people can finish after an edit."""

PLUGIN_RESULTS = _table(
    "plugin_results",
    _id_column(),
    _belongs_to("participant", index=True),
    sql.Column("job", sql.String(64), index=True),
    sql.Column("result", sql.LargeBinary),
)
"""This table holds what plug-ins returned for those who are midway. It is never exported."""


@sql.event.listens_for(AnyModel.metadata, "after_create")
def _add_missing_columns(metadata: sql.MetaData, connection: Any, **_: Any) -> None:
    """At start-up, add to each of the tables above the columns that the database lacks.

    SQLAlchemy itself adds only whole tables. The columns are nullable, so no stored value changes.
    """
    database = sql.inspect(connection)
    quote = connection.dialect.identifier_preparer.quote
    for table in metadata.tables.values():
        if not table.name.startswith(_PREFIX):
            continue
        present = {column["name"] for column in database.get_columns(table.name)}
        for column in table.columns:
            if column.name not in present:
                sql_type = column.type.compile(connection.dialect)
                connection.execute(
                    f"ALTER TABLE {table.name} ADD COLUMN {quote(column.name)} {sql_type}"
                )
