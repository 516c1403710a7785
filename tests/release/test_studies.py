"""A study.toml of format 1 is checked in its own words, and what the release ran still runs."""

import pandas as pd
import pytest

from recommender_core.study import load_study
from tests.release.frozen import copy_of_study
from tests.study.findings import listed_for
from tests.support.studies import Walk, edit_toml

UNASKED = {"pages.each_recommendation": ["liking"]}


@pytest.mark.parametrize(
    ("study", "changes", "place", "warning"),
    [
        ("jokes", UNASKED, "pages.each_recommendation", "it has no effect"),
        (
            "jokes",
            {"pages.each_recommendation": ["pilot_experience"]},
            "pages.each_recommendation",
            "has no effect",
        ),
        ("jokes", UNASKED | {"analysis.covariates": ["why"]}, "analysis.covariates", "never asked"),
        ("jokes", {"pilot.ranking": 4}, "pilot.ranking", "has no effect"),
        ("jokes", {"choices.sets": 5}, "choices", "it has no effect"),
        (
            "courses",
            {"choices.sets": True},
            "choices.sets",
            "number, and true or false counts as 1",
        ),
        ("courses", {"analysis.covariates": ["quality"]}, "covariates", "cannot adjust itself"),
        ("courses", {"analysis.outcomes": ["gender"]}, "analysis.outcomes", "cannot analyse it"),
    ],
)
def test_no_setting_is_ignored_in_silence(tmp_path, study, changes, place, warning):
    folder = copy_of_study(study, tmp_path)
    liking = 'questions = [{ name = "why", type = "text", text = { en = "Why?", de = "Warum?" } }]'
    (folder / "questionnaires/liking.toml").write_text(liking)
    edit_toml(folder / "study.toml", changes)
    errors, warnings = listed_for(folder)
    assert not errors
    assert any(f"{place}: " in line and warning in line for line in warnings.splitlines())


TOO_MANY = {f"recommendations.{key}": 15 for key in ("rerank_top", "rerank_bottom")}


@pytest.mark.parametrize(
    ("study", "changes", "error"),
    [
        ("courses", {"choices.optoins": 3}, "choices.optoins: Unknown key. Remove it, or did you"),
        ("courses", {"choices.sets": "many"}, "study.toml, choices.sets: "),
        ("courses", TOO_MANY | {"recommendations.top": 30}, "toml, recommendations: The recomm"),
        ("courses", {"debiasing.method": "magic"}, "study.toml, debiasing.method: "),
        ("courses", {"assignment.strata": ["age"]}, "assignment.strata: `age` is not known"),
        ("courses", {"pages.survey": [["absent"]]}, "absent.toml: This file is missing"),
        ("courses", {"pages.survey": [["quality"]]}, "pages: `quality` is asked twice"),
        ("courses", {"pages.survey": [["sexism.toml"]]}, "without .toml"),
        ("courses", {"factors.intervention": ["no", "x"]}, "interventions.x.body"),
        ("jokes", {"displays.half_width": 40}, "study.toml, displays.half_width: "),
        ("jokes", {"ratings.initial": 71}, "study.toml, anchors: The catalogue is too small"),
        ("jokes", {"factors.display": ["dial"]}, "There is no display `dial`"),
    ],
)
def test_a_mistake_is_named_at_its_place_in_the_file(tmp_path, study, changes, error):
    folder = copy_of_study(study, tmp_path)
    edit_toml(folder / "study.toml", changes)
    assert error in listed_for(folder).errors


def test_no_default_stands_in_for_a_missing_text(tmp_path):
    folder = copy_of_study("courses", tmp_path)
    edit_toml(folder / "texts/de.toml", {"consent.agree": None})
    errors = listed_for(folder).errors
    assert "de.toml, consent.agree: The translation into `de` is missing" in errors


def test_what_only_todays_format_objects_to_does_not_bar_a_launch(tmp_path):
    folder = copy_of_study("courses", tmp_path)
    edit_toml(folder / "study.toml", {"factors.recommender": ["biased"]})
    edit_toml(folder / "questionnaires/about_you.toml", {"questions.1.minimum": True})
    items = pd.read_csv(folder / "items.csv").drop(columns="pool")
    items.assign(audio="gone.wav", fee="1,500").to_csv(folder / "items.csv", index=False)
    errors, warnings = listed_for(folder)
    assert not errors
    assert "plays only in format 2" in warnings and "needs a number" in warnings
    assert "Nobody is shown" not in warnings
    study = load_study(folder)
    assert len(study.catalogue.pool("recommendation")) == 50
    assert Walk(study).finish().person.status == "completed"


def test_the_fingerprint_follows_what_participants_see_and_nothing_else(tmp_path):
    folder = copy_of_study("courses", tmp_path)
    original = load_study(folder).fingerprint
    edit_toml(folder / "study.toml", {"prolific.completed": "C0DE", "training.dimensions": 3})
    (folder / "model.npz").unlink()
    assert load_study(folder).fingerprint == original
    edit_toml(folder / "study.toml", {"choices.sets": 9})
    assert load_study(folder).fingerprint != original


def test_a_new_language_brings_no_warning_on_the_others(recstudy, tmp_path):
    folder = copy_of_study("courses", tmp_path)
    assert recstudy("language", folder, "fr").status == 0
    assert "reworded" not in "".join(listed_for(folder))
    edit_toml(folder / "texts/en.toml", {"exit.ended": "Nothing is left to do."})
    assert "de.toml, exit.ended: 1 text(s) are reworded" in listed_for(folder).warnings
