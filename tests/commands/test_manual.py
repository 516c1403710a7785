"""Carry out the manual's examples, and check that they do what the manual says."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import Answer, Event, Rating
from recommender_core.study import load_study
from tests.support.manual import follow
from tests.support.studies import ROOT, Walk


@pytest.mark.outside
def test_the_tutorial(tmp_path, recstudy, monkeypatch, shared_data):
    monkeypatch.chdir(tmp_path)
    shutil.make_archive("ml-latest-small", "zip", shared_data, "movielens_small")
    shutil.copy(ROOT / "docs/examples/dishes.csv", tmp_path)
    assert len(follow("tutorial.md", recstudy, monkeypatch)) == 18
    assert "Forrest Gump" in Path("preview/preview.html").read_text("utf-8")
    arms = pd.read_csv("evaluation/arms.csv", index_col="recommender")
    assert arms["popularity"].sort_values().index.tolist() == ["long_tail", "calibrated", "base"]
    assert pd.read_csv("results/tables/hypotheses.csv")["p"].notna().sum() == 3
    assert len(Path("payments/approve.txt").read_text().split()) > 100
    menu = load_study(Path("studies/menu"))
    assert menu.model.provenance.label == "simulated" and len(menu.factors["recommender"]) == 4


@pytest.fixture
def follow_example(studies, recstudy, monkeypatch):
    """Return a function that applies a section of study-folder.md to a new study and loads it."""

    def apply(heading, source="courses"):
        recstudy("new", "mine", "--from", ROOT / "studies" / source)
        follow("study-folder.md", recstudy, monkeypatch, heading)
        return load_study(studies / "mine")

    return apply


def page_of(walk):
    return Renderer(ROOT, lambda study, image: image).screen(walk.procedure, walk.run)


def analysed_table(recstudy, name):
    """Simulate and analyse the study `mine`, and return one table of the results."""
    assert recstudy("simulate", "mine", "--participants", 40, "--out", "export").status == 0
    assert recstudy("analyse", "export", "--out", "results").status == 0
    return pd.read_csv(f"results/tables/{name}.csv")


def test_a_questionnaire(follow_example, recstudy):
    walk = Walk(follow_example("Questionnaires"), language="de").go_to("survey_3")
    assert "Ich misstraue" in page_of(walk)
    walk.submit(q1="5", q2="2", q3="often", q4="12,5", q5="35", q6="other|friends", q7="=Größe")
    stored = [a.value or a.text for a in walk.stored(Answer) if a.questionnaire == "trust"]
    assert stored == [5, 2, "often", 12.5, 35, "friends|other", "=Größe"]
    assert walk.run.memory.scores["trust"] == 4.5
    assert analysed_table(recstudy, "participants")["trust"].notna().any()


def test_labels(follow_example):
    plan = follow_example("Labels").plan
    assert plan.labels.measure("recommendations.seconds") == "reading time"
    assert (plan.labels.items, plan.labels.factor("intervention")) == ("seminars", "warning")


def test_a_language(follow_example, recstudy):
    study = follow_example("Languages")
    assert study.texts["fr"].entries.keys() >= study.texts["en"].entries.keys()
    assert study.texts["fr"].text("consent.body") == study.texts["en"].text("consent.body")
    walk = Walk(study, language="fr")
    assert "Bienvenue" in page_of(walk) and 'lang="fr"' in page_of(walk)
    assert "Quel est votre genre" in page_of(walk.submit())
    assert walk.finish().person.status == "completed"
    listed = recstudy("check", "mine").out
    assert "are still in `en`" in listed and "Fill the column title_fr" in listed
    assert "exists already" in recstudy("language", "mine", "de").err


def test_an_intervention_text(follow_example, recstudy):
    walk = Walk(follow_example("Adding a condition"), intervention="brief").go_to("note")
    assert "Different advice for women and men." in page_of(walk)
    walk.submit(openings="1:tap:900")
    assert [event.term for event in walk.stored(Event) if event.term] == ["bias"]
    misled = Walk(load_study(Path("studies/mine")), recommender="biased", intervention="brief")
    assert "That was not" in page_of(misled.finish())
    assert "brief" in set(analysed_table(recstudy, "participants")["intervention"])


def test_a_rating_display(follow_example, recstudy):
    walk = Walk(follow_example("Displays", "jokes"), display="verbal").go_to("ratings_6")
    page = page_of(walk)
    labels = ["Hate it", "Don’t like it", "Like it", "Really like it", "Love it"]
    for row in walk.submit().stored(Rating)[50:]:
        assert row.shown_as == labels[int(row.shown + 0.5) - 1]
        assert f"<strong>{row.shown_as}</strong>" in page
    assert "verbal" in set(analysed_table(recstudy, "participants")["display"])


def test_another_protected_attribute(follow_example, recstudy):
    study = follow_example("Groups")
    assert study.model.groups == ("urban", "rural")
    person = Walk(study, recommender="debiased").submit().submit(q3="other").finish().person
    assert (person.status, person.stratum) == ("completed", "other")
    assert any("home" in term for term in analysed_table(recstudy, "ancova_quality")["term"])


def test_a_card_a_layout_and_a_style(studies, recstudy, monkeypatch):
    recstudy("new", "mine", "--from", "diversity")
    for heading in ("The card", "Layouts", "Your own style"):
        follow("look.md", recstudy, monkeypatch, heading)
    checked = recstudy("check", "mine")
    assert checked.status == 0 and "shelves" not in checked.out and "style.css" not in checked.out
    walk = Walk(load_study(studies / "mine"), language="de", look="browsing", size="long")
    page = page_of(walk.go_to("offer"))
    assert page.count('class="item-title"') == 12 and "Komödien" in page and "Filme für Sie" in page
    assert "--lines: 2" in page and "--accent: #8a1c4a" in page


def test_the_librarys_example(studies):
    example = (ROOT / "docs/library.md").read_text("utf-8").split("```python")[1].split("```")[0]
    names = {}
    exec(example, names)
    assert len(names["titles"]) == 3
    assert names["agreement"] == pytest.approx(1)
    assert 5 >= names["predicted"][0] > names["predicted"][1] >= 1
