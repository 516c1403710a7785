"""The analysis copes with what the rows of earlier releases lack or garble."""

import pytest

from recommender_core.analysis.cautions import cautions
from recommender_core.analysis.sample import Sample
from tests.analysis.edited_study import edited_midway, mood_from_rows, unkeyed_mood


def test_someone_whose_pages_name_no_version_is_scored_by_the_later_one(tmp_path):
    data = edited_midway(tmp_path)
    data.tables["events"] = [e for e in data.tables["events"] if e["event"] != "other_version"]
    sample = Sample(data.export())
    assert mood_from_rows(data, "p", "before", 5).item() != unkeyed_mood(data, "before")
    found = sample.included.loc[0, ["before.mood", "after.mood"]].tolist()
    assert found == pytest.approx([unkeyed_mood(data, "before"), unkeyed_mood(data, "after")])
    assert "does not say which pages" in " ".join(cautions(sample))


@pytest.mark.parametrize("typed", ["ABC123", "abc123?PROLIFIC_PID=abc123"])
def test_someone_with_a_glued_id_can_be_left_out(tmp_path, typed):
    data = edited_midway(tmp_path)
    data.people[0]["prolific_pid"] = "abc123?PROLIFIC_PID=abc123"
    assert Sample(data.export(), {typed}).reasons.tolist() == ["left_out"]
