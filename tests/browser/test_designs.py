"""Each design, from `recstudy new` through a browser and the admin's export to its results."""

import pandas as pd
import pytest

from recommender_core.study import load_study
from tests.support.designs import DESIGNS, Shopper, project_of_designs


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return project_of_designs(tmp_path_factory.mktemp("project"))


@pytest.mark.parametrize("name", DESIGNS)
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
