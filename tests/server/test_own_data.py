"""Whole studies on data other than the bundled, played by HTTP bots on a real server."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recommender_core.study import load_study
from tests.support.server import Server
from tests.support.studies import ROOT, edit_toml
from tests.support.visitor import INSTRUCTED, Visitor, item_titles

DISHES = pd.read_csv(ROOT / "docs/examples/dishes.csv", sep=";", dtype=str).set_index("Item")
ITEM_OF_TITLE = {title: item for item, title in DISHES["Title"].items()}
GROUP_FAVOURITE = {"female": "Grill", "male": "Salads"}


class Diner(Visitor):
    """Likes one category of their own, and one that their group likes."""

    def __init__(self, link, number, attentive=True):
        super().__init__(link, number)
        self.group, self.attentive = ["female", "male"][number % 2], attentive
        self.favourite = ["Soups", "Pasta", "Curries"][number % 3]
        liking = 3 * (DISHES["Category"] == self.favourite)
        liking += 2 * (DISHES["Category"] == GROUP_FAVOURITE[self.group])
        self.liking = liking.to_dict()
        self.finish(q1=self.group)

    def utilities(self, part_of_page):
        items = [ITEM_OF_TITLE[title] for title in item_titles(part_of_page)]
        return [self.liking[item] + self.random.gauss(0, 0.7) for item in items]

    def pick(self, name, options, question):
        if self.page == "Choices":
            return options[np.argmax(self.utilities(question))]
        if not self.attentive and INSTRUCTED.search(question.text_content()):
            return "1"
        return super().pick(name, options, question)

    def ranks(self):
        return np.argsort(np.argsort(self.utilities(self.tree))[::-1]) + 1


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project)


def test_from_a_spreadsheet_through_a_pilot_to_the_analysis(project, recstudy):
    DISHES.to_excel("dishes.xlsx")
    assert recstudy("new", "dishes", "--from", "courses", "--items", "dishes.xlsx").status == 0
    with Server(project) as server:
        server.open_session("dishes", 50)
        for number in range(48):
            Diner(server.room_link("dishes", f"pilot{number}"), number, attentive=number >= 6)
        Visitor(server.room_link("dishes", "quitter")).go_to("Ranking")
        Path("pilot.csv").write_bytes(server.download())

    trained = recstudy("train", "dishes", "--choices", "pilot.csv").out
    assert "1,680 choices by 42 users" in trained and "Left out 6: failed an attention" in trained
    given = "--study", "dishes", "--choices", "pilot.csv", "--repetitions", 5, "--jobs", 1
    assert recstudy("evaluate", *given, "--out", "offline").status == 0
    metrics = pd.read_csv("offline/metrics.csv").groupby(["metric", "method"])["value"].mean()
    assert metrics["ndcg", "biased"] > metrics["ndcg", "popularity"] + 0.1
    assert metrics["u_par_rank", "deconfounding"] < metrics["u_par_rank", "biased"]

    with Server(project) as server:
        session = server.open_session("dishes", 32)
        diners = [Diner(server.room_link("dishes", f"main{n}"), n) for n in range(32)]
        Path("both.csv").write_bytes(server.download())
        shown = pd.DataFrame(server.table("recommendations", session))
    assert recstudy("analyse", "both.csv", "--out", "results").status == 0
    people = pd.read_csv("results/tables/participants.csv").set_index("participant")
    assert people.groupby(["recommender", "intervention"])["included"].sum().tolist() == [8] * 4

    shown["category"] = shown["item"].map(DISHES["Category"])
    own = shown["category"] == shown["participant"].map({d.code: d.favourite for d in diners})
    typical = shown["category"] == shown["participant"].map(people["gender"]).map(GROUP_FAVOURITE)
    assert own[shown["role"] == "top"].mean() > 0.5  # One in six would be chance.
    moved_down = shown["rank_debiased"].astype(int) - shown["rank_biased"].astype(int)
    assert moved_down[typical].mean() > 0.5


def test_a_study_on_jester(project, recstudy, shared_data):
    jester = shared_data / "jester"
    arguments = jester / "jester-5k.csv", "--texts", jester / "jokes.csv", "--out", "jester"
    assert recstudy("import", "jester", *arguments, "--leave-out", "1,2,3").status == 0
    assert recstudy("new", "real", "--from", "jokes", "--items", "jester/items.csv").status == 0
    assert recstudy("train", "real", "--ratings", "jester/ratings.csv").status == 0
    edit_toml(Path("studies/real/study.toml"), {"languages": ["en"]})
    assert len(load_study(Path("studies/real")).catalogue.ids) == 97
    with Server(project) as server:
        session = server.open_session("real", 3)
        for seed in range(3):
            assert (
                "Demonstration"
                not in Visitor(server.room_link("real", str(seed)), seed).finish().html
            )
        assert len(server.table("ratings", session)) == 240
