"""The analysis copes with what the rows of earlier releases lack or garble."""

import pytest

from recommender_core.analysis.cautions import cautions
from recommender_core.analysis.sample import Sample
from recommender_core.tools.sharing.secrets import Secrets
from tests.analysis.edited_study import edited_midway, mood_from_rows, unkeyed_mood

GLUED = "abc123?PROLIFIC_PID=abc123"


def test_someone_whose_pages_name_no_version_is_scored_by_the_later_one(tmp_path):
    data = edited_midway(tmp_path)
    data.tables["events"] = [e for e in data.tables["events"] if e["event"] != "other_version"]
    sample = Sample(data.export())
    assert mood_from_rows(data, "p", "before", 5).item() != unkeyed_mood(data, "before")
    found = sample.included.loc[0, ["before.mood", "after.mood"]].tolist()
    assert found == pytest.approx([unkeyed_mood(data, "before"), unkeyed_mood(data, "after")])
    assert "does not say which pages" in " ".join(cautions(sample))


@pytest.mark.parametrize(
    ("stored", "typed"), [(GLUED, "ABC123"), (GLUED, GLUED), ("[ID]", "[id]"), ("XXX", "XXX")]
)
def test_someone_with_a_glued_id_or_a_placeholder_can_be_left_out(tmp_path, stored, typed):
    data = edited_midway(tmp_path)
    data.people[0]["prolific_pid"] = stored
    assert Sample(data.export(), {typed}).reasons.tolist() == ["left_out"]


@pytest.mark.parametrize(("stored", "pasted"), [(GLUED, "abc123"), ("[5f3a9c]", "[5f3a9c]")])
def test_an_id_from_a_faulty_link_is_removed_from_shared_texts(tmp_path, stored, pasted):
    data = edited_midway(tmp_path)
    data.people[0]["prolific_pid"] = stored
    assert Secrets(data.export()).remove_from(f"I am {pasted}.") == "I am REMOVED."
