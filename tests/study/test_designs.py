"""`recstudy new --from DESIGN`, with made-up items and with one's own."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from recommender_core.experiment.records import Recommendation
from recommender_core.study import load_study
from recommender_core.study.folders import design_folders
from recommender_core.study.loading import inspect_study
from tests.support.studies import ROOT, Walk

DESIGNS = [
    *("control", "diversity", "explanations", "feedback_loop"),
    *("placebo", "popularity", "prices", "side_by_side"),
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manual_shows_every_design():
    assert list(design_folders()) == DESIGNS
    manual = (ROOT / "docs/designs.md").read_text("utf-8")
    assert all(f"(images/design-{name}.png)" in manual for name in DESIGNS)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_runs_as_it_is_and_lacks_only_the_researchers_details(name, recstudy):
    assert "not a replication" in recstudy("new", "mine", "--from", name).out
    study, problems, warnings = inspect_study(Path("studies/mine"))
    assert (problems, study.mode) == ([], "experiment")
    for warning in warnings:
        assert "placeholder" in warning.message or "demo model" in warning.message
        assert Path(warning.file).is_file()
    assert study.plan.hypotheses and all(h.smallest_effect for h in study.plan.hypotheses)
    assert {path.stem for path in study.folder.glob("questionnaires/*")} == {*study.questionnaires}
    assert Walk(study, language="de").finish().person.status == "completed"
    assert Path("study.schema.json").is_file()


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_takes_bare_titles_as_its_items(name, recstudy):
    Path("books.csv").write_text("item,title\n" + "".join(f"{n},Book {n}\n" for n in range(60)))
    assert recstudy("new", "mine", "--from", name, "--items", "books.csv").status == 0
    study = load_study(Path("studies/mine"))
    assert study.mode == ("experiment" if name == "prices" else "pilot")
    has_no_choices = name in ("prices", "feedback_loop")
    assert len(study.catalogue.pool("recommendation")) == (60 if has_no_choices else 30)
    assert Walk(study).finish().person.status == "completed"


def test_the_filter_of_control_offers_the_commonest_of_ones_own_genres(recstudy):
    common = ["Sci-Fi|Children's", "Comédie", "(no genres listed)", "sci-fi"]
    genres = [*common * 20, *(f"Rare {n // 2}" for n in range(40))]
    rows = [f"{n},Book {n},{cell},{cell.replace('Sci-Fi', 'SF')}" for n, cell in enumerate(genres)]
    Path("books.csv").write_text("\n".join(["item,title,genres,genres_de", *rows]), "utf-8")
    made = recstudy("new", "mine", "--from", "control", "--items", "books.csv")
    assert "commonest values of `genres`" in made.out
    load_study(Path("studies/mine"))
    tuning = tomllib.loads(Path("studies/mine/questionnaires/tuning.toml").read_text("utf-8"))
    options = tuning["questions"][1]["options"]
    assert len(options) == 12 and "no_genres_listed" not in options
    assert options["comedie"] == {"en": "Comédie", "de": "Comédie"}
    assert options["children_s"]["en"] == "Children's"
    assert options["sci_fi"] in ({"en": "Sci-Fi", "de": "SF"}, {"en": "sci-fi", "de": "sci-fi"})


def test_control_says_that_it_has_no_filter_for_items_without_genres(recstudy):
    Path("books.csv").write_text("item,title\n" + "".join(f"{n},Book {n}\n" for n in range(60)))
    assert "left out" in recstudy("new", "mine", "--from", "control", "--items", "books.csv").out
    assert "genres" not in Path("studies/mine/questionnaires/tuning.toml").read_text("utf-8")


def test_own_sounds_come_along_and_must_be_played(recstudy):
    shutil.copytree(ROOT / "designs/prices/media", "media")
    shutil.copy(ROOT / "designs/prices/items.csv", "songs.csv")
    recstudy("new", "mine", "--from", "prices", "--items", "songs.csv")
    study = load_study(Path("studies/mine"))
    assert len(study.clips) == 16
    assert study.plan.steps_of_type("price")[0].settings["listen"] == 1


def test_too_few_items_are_named_at_once(recstudy):
    Path("few.csv").write_text("item,title\n" + "".join(f"{n},Book {n}\n" for n in range(12)))
    assert "cannot run yet" in recstudy("new", "x", "--from", "diversity", "--items", "few.csv").out


def test_a_study_of_a_designs_name_comes_first_and_an_unknown_name_lists_both(recstudy):
    recstudy("new", "placebo", "--from", "popularity")
    assert "from the study placebo" in recstudy("new", "copy", "--from", "placebo").out
    refusal = recstudy("new", "other", "--from", "placeb").err
    assert "copy, placebo" in refusal and "side_by_side" in refusal


def test_a_study_with_default_texts_gains_a_language(recstudy):
    recstudy("new", "mine", "--from", "explanations")
    assert recstudy("language", "mine", "fr").status == 0
    study = load_study(Path("studies/mine"))
    assert "{because}" in study.texts["fr"].entries["steps.offer.note.item_based"]
    assert Walk(study, language="fr").finish().person.status == "completed"


def test_movielens_becomes_a_personalised_experiment_with_no_file_edited(recstudy, shared_data):
    recstudy("import", "movielens", shared_data / "movielens_small", "--top", 100, "--out", "ml")
    recstudy("new", "films", "--from", "popularity", "--items", "ml/items.csv")
    assert recstudy("train", "films", "--ratings", "ml/ratings.csv").status == 0
    study = load_study(Path("studies/films"))
    lists = {
        (arm, seed): [
            row.item for row in Walk(study, seed, recommender=arm).finish().stored(Recommendation)
        ]
        for arm in ("base", "long_tail", "calibrated")
        for seed in range(5)
    }
    assert len({tuple(lists["base", seed]) for seed in range(5)}) == 5
    for arm in ("long_tail", "calibrated"):
        assert np.mean([set(lists[arm, n]) != set(lists["base", n]) for n in range(5)]) > 0.5
