"""From MovieLens as shipped to an experiment in a browser."""

import shutil

import pandas as pd

from tests.support.browsing import MouseUser
from tests.support.server import Server
from tests.support.visitor import Visitor


class Reloader(MouseUser):
    def complete_page(self):
        if self.name == "Choices":
            titles = self.titles()
            self.page.reload()
            assert self.titles() == titles
        super().complete_page()


def test_three_personalised_arms(project, browser, recstudy, shared_data, monkeypatch):
    monkeypatch.chdir(project)
    recstudy("import", "movielens", shared_data / "movielens_small", "--out", "movielens")
    recstudy("new", "films", "--from", "popularity", "--items", "movielens/items.csv")
    trained = recstudy("train", "films", "--ratings", "movielens/ratings.csv")
    assert "times as much as the best-rated items" in trained.out and "weak" not in trained.out
    settings = shutil.copytree("studies/films", project / "studies/adaptive") / "study.toml"
    informative = 'sets = 3\nselect = "informative"'
    settings.write_text(settings.read_text("utf-8").replace("sets = 10", informative), "utf-8")

    with Server(project) as server:
        session = server.open_session("films", 3)
        seen = {}

        def note_list(user):
            if user.name == "Suggestions":
                facts = user.page.locator(".item-facts").all_inner_texts()
                cards = zip(user.titles(), facts, strict=True)
                seen[user.code] = [f"{title} ({fact[:4]}) {fact[7:]}" for title, fact in cards]

        first, *others = server.start_links(session)
        MouseUser(browser, first).go_to("End", note_list)
        for link in others:
            note_list(MouseUser.opening_at("Suggestions", browser, link))
            Visitor(link).finish()
        people = pd.DataFrame(server.table("participants", session))
        lists = pd.DataFrame(server.table("recommendations", session))

        session = server.open_session("adaptive", 1)
        Reloader.opening_at("Choices", browser, server.start_links(session)[0]).go_to("Suggestions")
        choices = pd.DataFrame(server.table("choices", session))

    assert set(people["status"]) == {"completed"}
    assert set(people["cell"]) == set(lists["recommender"]) == {"base", "long_tail", "calibrated"}
    films = pd.read_csv("movielens/items.csv", dtype=str).set_index("item")
    titles = films["title"] + " " + films["genres"].str.replace("|", ", ")
    stored = lists.groupby("participant")["item"].agg(lambda items: titles[items].tolist())
    assert stored.to_dict() == seen and len({frozenset(each) for each in seen.values()}) == 3
    assert choices["item"].nunique() == len(choices) == 12
