"""Each design, from `recstudy new` through a browser and the admin's export to its results."""

import pandas as pd
import pytest

from recommender_core.study import load_study
from tests.support.browsing import KeyboardUser, TouchUser, is_accessible_and_blank
from tests.support.designs import DESIGNS, Shopper, project_of_designs


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return project_of_designs(tmp_path_factory.mktemp("project"))


RESPONSIVE = {
    "feedback_loop": ({}, {"search", "tick", "like", "view"}),
    "control": ({"force_recommender": "steered"}, {"choose", "adjust", "view"}),
}
"""These designs have their own test, with these session settings and these actions."""


@pytest.mark.parametrize("name", [name for name in DESIGNS if name not in RESPONSIVE])
def test_a_design_goes_from_the_browser_to_its_hypotheses(
    name, server, browser, recstudy, tmp_path
):
    folder = server.project / "studies" / name
    hypotheses = load_study(folder).plan.hypotheses
    names = {hypothesis.name for hypothesis in hypotheses}
    session = server.open_session(name, 1)
    Shopper(browser, server.room_link(name, "someone")).go_to("End")

    (tmp_path / "export.csv").write_bytes(server.download(session=session))
    given = tmp_path / "export.csv", "--out", tmp_path / "results"
    assert recstudy("analyse", *given, draw=True).status == 0
    tables = tmp_path / "results" / "tables"
    observed = set(pd.read_csv(tables / "observations.csv")["measure"])
    assert observed >= {hypothesis.outcome for hypothesis in hypotheses}
    # One person allows no test, but each must be listed.
    assert set(pd.read_csv(tables / "hypotheses.csv")["name"]) >= names


@pytest.mark.parametrize("name", RESPONSIVE)
def test_a_responsive_design_goes_by_touch_and_keyboard_to_a_shared_package(
    name, server, browser, recstudy, tmp_path, monkeypatch
):
    settings, actions = RESPONSIVE[name]
    session = server.open_session(name, 2, **settings)
    for kind in (TouchUser, KeyboardUser):
        user = kind(browser, server.room_link(name, kind.__name__))
        user.go_to("Suggestions")
        is_accessible_and_blank(user)
        user.go_to("End")

    monkeypatch.chdir(server.project)
    export = tmp_path / "export.csv"
    export.write_bytes(server.download(session=session))
    tests = ["--include-tests"] if settings else []
    assert recstudy("analyse", export, "--out", tmp_path / "results", *tests).status == 0
    tables = tmp_path / "results" / "tables"
    done = pd.read_csv(tables / "interactions.csv").groupby("participant")["action"].agg(set)
    assert [each >= actions for each in done] == [True, True]
    outcomes = {
        each.outcome for each in load_study(server.project / "studies" / name).plan.hypotheses
    }
    assert set(pd.read_csv(tables / "observations.csv")["measure"]) >= outcomes

    assert recstudy("share", export, "--out", tmp_path / "shared", *tests).status == 0
    shared = "".join(path.read_text("utf-8") for path in (tmp_path / "shared").rglob("*.csv"))
    assert "weding" not in shared and "TouchUser" not in shared
    assert ("weding" in export.read_text("utf-8")) == ("search" in actions)
