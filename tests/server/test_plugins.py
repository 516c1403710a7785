"""A study whose arm is the researcher's own function, when that function fails."""

import pytest

from tests.experiment.screens.examples import study_with
from tests.support.server import Server
from tests.support.visitor import Visitor

STEPS = [
    '{ type = "questions", ask = "person" }',
    '{ type = "choices", sets = 2 }',
    '{ type = "list", length = 3, ask = "liking" }',
]
ARMS = """
[recommenders]
mine = {{ type = "plugins/mine.py:score", switch = '{switch}', debrief = "Ours." }}
chance = {{ type = "random" }}

[factors]
recommender = ["mine", "chance"]
"""
PLUGIN = """
import time
from pathlib import Path


def score(profile, items, context):
    fault = Path(context.settings["switch"]).read_text()
    if fault == "raises":
        raise ValueError("no such shelf")
    if fault == "slow":
        time.sleep(0.15)
    assert profile.answers["pet"] in ("cat", "dog") and len(profile.choices) == 2
    scores = [float("nan") if fault == "nan" else -place for place in range(len(items))]
    return scores[1:] if fault == "short" else scores
"""
FAULTS = {"raises": "no such shelf", "nan": "returned nan", "short": "49 scores for 50 items"}


@pytest.fixture(scope="module")
def switch(tmp_path_factory):
    """The file that tells the plug-in how to fail."""
    return tmp_path_factory.mktemp("switch") / "fault.txt"


@pytest.fixture(scope="module")
def folder(project, switch):
    arms, files = ARMS.format(switch=switch), {"plugins/mine.py": PLUGIN}
    folder = study_with(project / "studies/own", STEPS, arms, files=files)
    (folder / "model.npz").unlink()
    return folder


@pytest.fixture(scope="module")
def server(project, folder):
    with Server(project) as running:
        yield running


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_pauses_the_person_and_costs_no_answer(server, switch, fault):
    switch.write_text(fault)
    session = server.open_session("own", force_recommender="mine")
    link = server.room_link("own", f"meets_{fault}")  # "nan" alone would count as no ID.
    visitor = Visitor(link).go_to("Choices")
    assert visitor.submit().response.status_code == 503
    assert len(server.table("choices", session)) == 2 * 4
    assert server.table("recommendations", session) == []
    assert FAULTS[fault] in server.admin().get(f"{server.url}/AdminReport/{session}").text

    switch.write_text("")
    visitor.open(link)
    assert "Ours." in visitor.finish().text
    listed = server.table("recommendations", session)
    assert [row["recommender"] for row in listed] == ["mine"] * 3
    assert len(server.table("choices", session)) == 2 * 4


def test_another_arm_goes_on(server, switch):
    switch.write_text("raises")
    session = server.open_session("own", force_recommender="chance")
    Visitor(server.room_link("own", "other")).finish()
    assert {row["recommender"] for row in server.table("scores", session)} == {"chance"}


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("", 0, "The plug-in `mine` takes"),
        ("slow", 0, "everybody else waits"),
        *((fault, 1, message) for fault, message in FAULTS.items()),
    ],
)
def test_check_runs_and_times_the_plugin(recstudy, folder, switch, fault, status, message):
    switch.write_text(fault)
    result = recstudy("check", folder)
    assert (result.status, message in result.out) == (status, True), result.out
    assert ("runs as an experiment" in result.out) == (status == 0)
