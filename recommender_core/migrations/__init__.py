"""Turn what any release of recstudy has stored into today's shape. No other code knows of them.

Other packages import only the names below. Each function also takes what today's code stores.

- `migrate_study` translates the content of a study.toml, and returns a `StudySource`.
- `migrate_description` reads a study's description from a database or an export.
- `migrate_run` translates the memory of a participant, before it is parsed.
- `migrate_rows` completes the tables of an export.

All four work in memory. Only `recstudy upgrade` rewrites files, through `StudySource.rewrite`.
The fixtures in tests/release were made by the releases themselves.
"""

from recommender_core.migrations.descriptions import migrate_description
from recommender_core.migrations.rows import migrate_rows
from recommender_core.migrations.runs import migrate_run
from recommender_core.migrations.source import StudySource
from recommender_core.migrations.studies import migrate_study

__all__ = ["StudySource", "migrate_description", "migrate_rows", "migrate_run", "migrate_study"]
