"""Three arms, one of them the researcher's own function, from `new` to the hypotheses."""

import pandas as pd

from tests.support.browsing import MouseUser
from tests.support.server import Server
from tests.support.studies import edit_toml
from tests.support.visitor import Visitor

PLUGIN = """
def score(profile, items, context):
    return [-len(context.catalogue.title(item, "en")) for item in items]
"""
OWN_ARM = {"type": "plugins/brief.py:score", "debrief": "We showed you the shortest titles."}


def test_from_new_to_the_hypotheses(project, browser, recstudy, monkeypatch):
    monkeypatch.chdir(project)
    assert recstudy("new", "mine", "--from", "popularity").status == 0
    folder = project / "studies" / "mine"
    (folder / "plugins").mkdir()
    (folder / "plugins" / "brief.py").write_text(PLUGIN)
    edit_toml(folder / "study.toml", {"recommenders.long_tail": OWN_ARM})
    assert recstudy("check", "mine").status == 0

    with Server(project) as server:
        session = server.open_session("mine", 18)
        links, seen = server.start_links(session), {}
        for link in links[:3]:
            user = MouseUser.opening_at("Suggestions", browser, link)
            titles = user.titles()
            seen[OWN_ARM["debrief"] in user.skip_to("End").page.inner_text("main")] = titles
        for seed, link in enumerate(links[3:]):
            Visitor(link, seed).finish()
        (project / "export.csv").write_bytes(server.download(session=session))

    items = pd.read_csv(folder / "items.csv").query("pool == 'recommendation'")
    assert seen[True] == sorted(items["title"], key=len)[:8] != seen[False]
    assert recstudy("analyse", "export.csv", "--out", "results").status == 0
    people = pd.read_csv("results/tables/participants.csv").query("included == 1")
    means = people.groupby("recommender")["discovery"].mean()
    first = pd.read_csv("results/tables/hypotheses.csv").iloc[0]
    assert abs(first["estimate"] - (means["long_tail"] - means["base"])) < 1e-9
    assert 0 < first["p"] < 1
