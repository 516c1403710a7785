"""Turn what any release of recstudy has stored into today's shape. No other code knows of them.

There are four entry points. Each also takes what today's code stores, and works in memory.

- `migrate_study` translates the content of a study.toml, and returns a `StudySource`.
- `migrate_description` reads a study's description from a database or an export.
- `migrate_run` translates the memory of a participant, before it is parsed.
- `migrate_rows` completes the tables of an export.

Two modules answer questions for which there is nothing to translate: `server_data` about oTree's
own tables, and `versions_met` about people under whom a study was edited. `looks_current` tells
whether a study.toml can take today's sections. Other packages import nothing else from here.

Only `recstudy upgrade` rewrites files, through `StudySource.rewrite`. The tests in tests/release
open what the releases themselves have stored.
"""

from recommender_core.migrations import server_data
from recommender_core.migrations.descriptions import migrate_description
from recommender_core.migrations.rows import migrate_rows
from recommender_core.migrations.runs import migrate_run
from recommender_core.migrations.source import StudySource
from recommender_core.migrations.studies import looks_current, migrate_study
from recommender_core.migrations.versions_met import guess_final_versions

__all__ = [
    "StudySource",
    "guess_final_versions",
    "looks_current",
    "migrate_description",
    "migrate_rows",
    "migrate_run",
    "migrate_study",
    "server_data",
]
