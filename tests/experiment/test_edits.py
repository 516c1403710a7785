"""A study that is edited while someone is midway."""

import pandas as pd
import pytest

from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.study import load_study
from tests.support.studies import WITHOUT_HYPOTHESES, Walk, copy_study, edit_toml

SCREENS = {"courses": "choices", "jokes": "ratings_2"}
FORCED = {"courses": {"intervention": "yes"}, "jokes": {"display": "binary"}}
SWAPPED_SURVEYS = {"steps.8.ask": ["sexism"], "steps.9.ask": ["future_use"]}


@pytest.fixture
def midway(request, tmp_path):
    def begin(name):
        """Return a copy of a bundled study to edit, and someone who is midway in the original."""
        walk = Walk(request.getfixturevalue(name), **FORCED[name]).go_to(SCREENS[name])
        return copy_study(name, tmp_path / name), walk

    return begin


@pytest.mark.parametrize(
    ("name", "file", "changes", "cause"),
    [
        ("jokes", "study.toml", {"steps.3.per_page": 5}, "counts have changed"),
        ("jokes", "study.toml", {"steps.4.accurate": 4}, "counts have changed"),
        (
            "jokes",
            "study.toml",
            WITHOUT_HYPOTHESES | {"factors.display": ["numeric_precise"]},
            "`binary` is gone",
        ),
        ("courses", "study.toml", SWAPPED_SURVEYS, "have changed"),
        ("courses", "questionnaires/quality.toml", {"points": 5}, "have changed"),
        ("courses", "study.toml", {"languages": ["de"]}, "`en` is gone"),
    ],
)
def test_a_change_of_structure_holds_the_person_up(midway, name, file, changes, cause):
    folder, walk = midway(name)
    edit_toml(folder / file, changes)
    assert cause in Procedure(load_study(folder)).obstacle(walk.run)


@pytest.mark.parametrize("shown", [True, False])
def test_a_removed_item_holds_up_only_those_who_drew_it(midway, shown):
    folder, walk = midway("courses")
    removed = min(walk.run.items_drawn) if shown else "c002"
    items = pd.read_csv(folder / "items.csv")
    items[items["item"] != removed].to_csv(folder / "items.csv", index=False)
    assert bool(Procedure(load_study(folder)).obstacle(walk.run)) == shown


def test_new_wording_keys_and_codes_let_the_person_finish_flagged(midway):
    folder, walk = midway("courses")
    edit_toml(folder / "study.toml", {"prolific.completed": "NEW"})
    edit_toml(
        folder / "questionnaires/quality.toml",
        {"questions.0.text.en": "New", "questions.0.reverse": True},
    )
    walk.procedure = Procedure(load_study(folder))
    assert walk.procedure.obstacle(walk.run) is None
    assert (walk.finish().person.completion_code, walk.person.study_changed) == ("NEW", True)
