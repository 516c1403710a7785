"""Each entry point of `migrations` takes what a release stored, and leaves today's data alone."""

import json
import sqlite3
from contextlib import closing

import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.records import ACTIVE, Participant, columns_of
from recommender_core.experiment.run import Memory, Run
from recommender_core.migrations import migrate_description, migrate_run
from recommender_core.models.recommenders.declarations import Recommending
from tests.release.frozen import RELEASE, RELEASES, unpacked
from tests.support.studies import Walk


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory):
    """Return the rows of the release's participants and versions, by table."""
    file = tmp_path_factory.mktemp("database") / "db.sqlite3"
    file.write_bytes(unpacked("sqlite/db.sqlite3", release))
    with closing(sqlite3.connect(file)) as database:
        database.row_factory = sqlite3.Row
        return {
            table: [dict(row) for row in database.execute(f"SELECT * FROM recstudy_{table}")]
            for table in ("participants", "versions")
        }


def test_every_stored_run_gets_todays_keys(stored):
    for row in stored["participants"]:
        person = Participant(**{name: row.get(name) for name in columns_of(Participant)})
        of_session = [
            each for each in stored["versions"] if each["session_id"] == row["session_id"]
        ]
        versions = [(each["fingerprints"], each["description"]) for each in of_session]
        migrated = migrate_run(person, json.loads(row["memory"]), versions.copy)
        run = Run(person, Memory.from_stored(migrated))
        assert run.memory.has_basic_page
        assert "/".join(run.cell.values()) == (person.cell or "") or person.mode == "pilot"
        if person.completion_code:
            assert run.memory.way_back
        if person.status not in (ACTIVE, "completed"):
            assert run.memory.last_step


def test_a_stored_description_keeps_the_rules_by_which_it_recommended(stored, release):
    for row in stored["versions"]:
        description = migrate_description(row["description"])
        assert row["fingerprints"].startswith(description.study_fingerprint)
        assert description.plan.measures
        assert (description.plan.recommending == Recommending()) == (release == RELEASE)
        assert migrate_description(description.to_json()) == description


def test_what_today_stores_is_left_alone(courses):
    walk = Walk(courses).go_to("ranking")
    memory = json.loads(json.dumps(walk.run.memory.to_stored()))
    assert migrate_run(walk.person, dict(memory), pytest.fail) == memory
    description = Description.of(courses)
    assert migrate_description(description.to_json()) == description
