"""`check` names each mistake in a copy of a bundled study, with its file, place and cure."""

import tomllib
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import recommender_core
from recommender_core.study import load_study
from recommender_core.study.languages import texts_in_use
from tests.study.findings import listed_for
from tests.support.studies import ROOT, copy_study, edit_toml

# The places of the bundled studies' steps.
CHOICES, RANKING, LIST, SURVEY = "steps.4", "steps.6", "steps.7", "steps.8"
RATINGS, ANCHORS = "steps.3", "steps.4"
SETTINGS, QUALITY = "study.toml", "questionnaires/quality.toml"


@pytest.fixture
def copy_of(tmp_path, monkeypatch):
    """Copy a bundled study into the project in the working directory, and return its folder."""
    monkeypatch.chdir(tmp_path)
    return lambda name: copy_study(name, Path("studies", name))


def edit_items(folder, change):
    items = pd.read_csv(folder / "items.csv", dtype=str)
    change(items).to_csv(folder / "items.csv", index=False)


def with_missing_image(items):
    return items.assign(image=["gone.png"] + [""] * 99)


@pytest.mark.parametrize("name", ["courses", "jokes"])
def test_a_bundled_study_runs_but_is_not_ready_to_launch(recstudy, name):
    result = recstudy("check", ROOT / "studies" / name)
    assert result.status == 0 and "Error" not in result.out
    assert all(word in result.out for word in ("demo model", "placeholder codes", "consent.body"))
    assert recstudy("check", ROOT / "studies" / name, "--strict").status == 1


def test_a_finished_study_passes_strictly(copy_of, recstudy):
    folder = copy_of("jokes")
    (folder / "model.npz").unlink()
    codes = {"completed": "C1", "no_consent": "C2", "screened_out": "C3"}
    edit_toml(folder / SETTINGS, {"prolific": codes})
    for file in folder.glob("texts/*"):
        file.write_text(file.read_text("utf-8").replace("PLACEHOLDER", "Filled"), "utf-8")
    assert recstudy("check", "jokes", "--strict").status == 0


def test_every_problem_is_listed_at_once_with_file_place_and_cure(copy_of, recstudy):
    folder = copy_of("courses")
    too_many = {f"{RANKING}.top": 30, f"{RANKING}.rerank_top": 15, f"{RANKING}.rerank_bottom": 15}
    edit_toml(folder / SETTINGS, {f"{LIST}.lenght": 3, **too_many})
    edit_toml(folder / "texts/de.toml", {"interventions.yes.body": None})
    edit_toml(folder / QUALITY, {"questions.1.text.de": None})
    edit_items(folder, lambda items: with_missing_image(items.replace("c007", "new")))
    result = recstudy("check", "courses")
    assert result.status == 1
    for expected in (
        "study.toml, steps.recommendations.lenght: Unknown key. Remove it, or did you mean `length",
        "study.toml, steps.ranking: The recommendation pool is too small: it has 50 items",
        "de.toml, interventions.yes.body: The translation into `de` is missing",
        "de.toml, questions.quality_2.text: The translation into `de` is missing",
        "items.csv, item c001: The image `gone.png` is missing",
        "model.npz: The model does not match the catalogue",
        "study.toml, prolific: Replace the placeholder codes",
    ):
        assert expected in result.out.replace("\\", "/")


def test_a_duplicate_id_does_not_hide_the_other_problems(copy_of, recstudy):
    folder = copy_of("courses")
    edit_items(folder, lambda items: with_missing_image(items.replace("c007", "c003")))
    edit_toml(folder / SETTINGS, {f"{CHOICES}.sets": "many"})
    edit_toml(folder / "texts/de.toml", {"consent.agree": 5})
    listed = recstudy("check", "courses").out
    assert "row 8: The ID `c003` is a duplicate of row 4" in listed
    for part in ("gone.png", "choices.sets", "consent.agree", "placeholder"):
        assert part in listed


MISTAKES_IN_COURSES = [
    (SETTINGS, {"format": 3}, "Upgrade recstudy"),
    (SETTINGS, {"groups": None}, "A de-biased arm needs [groups]"),
    (SETTINGS, {"groups.labels": ["woman", "male"]}, "Replace `woman`"),
    (SETTINGS, {"assignment.strata": ["age"]}, "not known before assignment"),
    (SETTINGS, {"recommenders.debiased.debias.method": "magic"}, "define `magic`"),
    (SETTINGS, {f"{SURVEY}.ask": ["absent"]}, "absent.toml: This file is missing"),
    (SETTINGS, {f"{LIST}.ask_each": ["quality"]}, "is asked twice"),
    (SETTINGS, {"analysis.outcomes": ["joy"]}, "Remove `joy`"),
    (SETTINGS, {"prolific.completed": "PLACEHOLDER_2"}, "its own code"),
    (SETTINGS, {"steps.5.section.yes": "interventions.x"}, "interventions.x.body"),
    ("texts/en.toml", {"practice.instruction": "Pick it."}, "Add {item}"),
    ("texts/en.toml", {"choices.intro": "{n} sets"}, "Remove {n}"),
    ("texts/en.toml", {"consent.titel": "Hi"}, "did you mean `consent.title`"),
    (QUALITY, {"labels.en": ["a", "b", "c"]}, "all 7 points"),
    (QUALITY, {"questions.0.revers": True}, "`reverse`"),
    (SETTINGS, {"prolific.completed": "https://x/?cc=A"}, "the code alone"),
    (SETTINGS, {f"{SURVEY}.ask": ["sexism.toml"]}, "without .toml"),
    (SETTINGS, {"analysis.outcomes": ["qualty"]}, "or write `quality`"),
    (SETTINGS, {"languages": ["en", "fr"]}, "recstudy language courses fr"),
    (QUALITY, {"questions.5.score": "sum"}, "at the top"),
]
MISTAKES_IN_JOKES = [
    (SETTINGS, {f"{ANCHORS}.high_range": [3, 5, 4, 5]}, "with decimal points"),
    (SETTINGS, {f"{ANCHORS}.high_range": [1, 2]}, "above `low_range`"),
    (SETTINGS, {f"{ANCHORS}.half_width": 40}, "less than half"),
    (SETTINGS, {f"{RATINGS}.minimum": -3, f"{RATINGS}.step": 1}, "Stars show 0 to 10"),
    (SETTINGS, {f"{RATINGS}.initial": 71}, "catalogue is too small"),
    (SETTINGS, {f"{RATINGS}.step": 0.3}, "`step` must lead"),
    (SETTINGS, {f"{RATINGS}.maximum": 6}, "The model's scale is 1 to 5"),
    (SETTINGS, {f"{ANCHORS}.high_range": [4, 6]}, "within the scale"),
    (SETTINGS, {"factors.display": ["dial"]}, "There is no display `dial`"),
    ("texts/de.toml", {"ratings.labels": 5}, "Write a list of texts"),
]


@pytest.mark.parametrize(
    ("study", "file", "changes", "message"),
    [("courses", *mistake) for mistake in MISTAKES_IN_COURSES]
    + [("jokes", *mistake) for mistake in MISTAKES_IN_JOKES],
)
def test_a_mistake_is_named(copy_of, recstudy, study, file, changes, message):
    edit_toml(copy_of(study) / file, changes)
    result = recstudy("check", study)
    assert result.status == 1 and "The study cannot run" in result.out
    assert message in result.out


def test_thousands_of_nested_brackets_get_a_message(copy_of, recstudy):
    (copy_of("courses") / SETTINGS).write_text("title = " + "[" * 5000)
    result = recstudy("check", "courses")
    assert result.status == 1 and "Remove the extra brackets" in result.out


@cache
def usual_warnings(study):
    return listed_for(ROOT / "studies" / study).warnings


TO_TEN = {f"{RATINGS}.minimum": 0, f"{RATINGS}.maximum": 10, f"{RATINGS}.step": 1}


@pytest.mark.parametrize(
    ("study", "file", "changes", "message"),
    [
        ("jokes", SETTINGS, TO_TEN, "low_range = [1.25, 3.75], high_range = [6.25, 8.75]"),
        ("jokes", SETTINGS, TO_TEN, "nearly always point one way"),
        ("jokes", SETTINGS, {"pilot.sets": 3}, "it has no effect"),
        ("jokes", "texts/de.toml", {"questions.attention.text": "Die 5, bitte."}, "says 5"),
        ("courses", QUALITY, {"questions.0.points": 3}, "same `points`"),
        (
            "courses",
            "questionnaires/about_you.toml",
            {"questions.0.screen_out": ["male"]},
            "`male`",
        ),
    ],
)
def test_what_is_valid_but_hardly_meant_gets_a_warning(
    copy_of, recstudy, study, file, changes, message
):
    assert message not in usual_warnings(study)
    folder = copy_of(study)
    (folder / "model.npz").unlink()
    edit_toml(folder / file, changes)
    result = recstudy("check", study)
    assert result.status == 0
    assert message in result.out


def test_twin_titles_and_titles_turned_into_dates_get_a_warning(copy_of):
    folder = copy_of("courses")
    titles = ["Twin", "Twin", "2001-09-11 00:00:00", *map(str, range(97))]
    edit_items(folder, lambda items: items.assign(title=titles))
    warnings = listed_for(folder).warnings
    assert "2 items share a title" in warnings and "item c003: A spreadsheet" in warnings


def test_languages_may_be_reordered_and_a_translated_questionnaire_dropped(copy_of, recstudy):
    folder = copy_of("courses")
    recstudy("language", "courses", "fr")
    edit_toml(folder / SETTINGS, {f"{SURVEY}.ask": ["future_use"]})
    assert not listed_for(folder).errors
    edit_toml(folder / SETTINGS, {"languages": ["de", "en"]})
    assert "translation" not in "".join(listed_for(folder))


def test_a_new_language_gets_no_default_variant_of_a_passage_that_the_study_words(copy_of):
    folder = copy_of("courses")
    edit_toml(folder / "texts/en.toml", {"debrief.compared": "My own words."})
    to_translate = texts_in_use(load_study(folder), "fr")
    assert [key for key in to_translate if "debrief.compared" in key] == ["debrief.compared"]


def test_the_fingerprint_follows_what_participants_see_and_nothing_else(copy_of, courses):
    folder = copy_of("courses")
    seen = [courses.fingerprint]
    edit_toml(folder / SETTINGS, {"prolific.completed": "C0DE", "training.dimensions": 3})
    pd.read_csv(folder / "items.csv").to_csv(folder / "items.csv", sep=";", index=False)
    assert load_study(folder).fingerprint == seen[0]
    for file, change in {
        SETTINGS: {f"{CHOICES}.sets": 9},
        "texts/de.toml": {"interface.next": "Los"},
        QUALITY: {"questions.0.reverse": True},
    }.items():
        edit_toml(folder / file, change)
        seen.append(load_study(folder).fingerprint)
    assert len(set(seen)) == 4


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        ('"""It states no version."""', "is older than recstudy"),
        ('__version__ = "0.0.9"', "Run `recstudy init`"),
        ('__version__ = "10.0"', "Upgrade recstudy."),
        (Path(recommender_core.__file__).read_text("utf-8"), None),
    ],
    ids=["unstated", "older", "newer", "same"],
)
def test_a_project_with_another_version_of_the_code_is_warned(copy_of, code, warning):
    folder = copy_of("courses")
    Path("recommender_core").mkdir()
    Path("recommender_core/__init__.py").write_text(code, "utf-8")
    errors, warnings = listed_for(folder)
    assert not errors
    assert warning in warnings if warning else "copy of the code" not in warnings


def test_the_code_states_the_version_of_its_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project.get("version", recommender_core.__version__) == recommender_core.__version__
