"""A study whose arm is the researcher's own function, when that function is slow or fails."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from recommender_core.files.project import create_project
from tests.experiment.screens.examples import study_with
from tests.support.server import Server, run_otree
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
import os
import time
from pathlib import Path


def score(profile, items, context):
    switch = Path(context.settings["switch"])
    with switch.with_name("calls.txt").open("a") as calls:
        print(os.getpid(), file=calls)
    while (fault := switch.read_text()) == "waits":
        time.sleep(0.02)
    if fault == "raises":
        raise ValueError("no such shelf")
    if fault == "crashes":
        os._exit(1)
    if fault == "slow":
        switch.write_text("")
        time.sleep(2.5)
    assert profile.answers["pet"] in ("cat", "dog") and len(profile.choices) == 2
    scores = [float("nan") if fault == "nan" else -place for place in range(len(items))]
    return scores[1:] if fault == "short" else scores
"""
FAULTS = {
    "raises": "no such shelf",
    "nan": "returned nan",
    "short": "49 scores for 50 items",
    "crashes": "ended without a result",
}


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


@pytest.fixture
def calls(switch):
    """A function that gives the process of each call which this test has caused."""
    file = switch.with_name("calls.txt")
    file.write_text("")
    return lambda: list(map(int, file.read_text().split()))


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def someone_waiting(server, name):
    visitor = Visitor(server.room_link("own", name)).go_to("Choices")
    visitor.waits = False
    assert visitor.submit().response.status_code == 202
    return visitor


def erase(admin, report, visitor):
    token = admin.get(report).text.split('name="csrftoken" value="')[1].split('"')[0]
    assert admin.post(
        report, {"csrftoken": token, "person": visitor.code, "visit": visitor.code}
    ).ok


def stored_results(server):
    with closing(sqlite3.connect(server.project / "db.sqlite3")) as database:
        return database.execute("SELECT count(*) FROM recstudy_plugin_results").fetchone()[0]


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


def test_another_arm_goes_on_and_calls_no_plugin(server, switch, calls):
    switch.write_text("")
    session = server.open_session("own", force_recommender="chance")
    Visitor(server.room_link("own", "other")).finish()
    assert {row["recommender"] for row in server.table("scores", session)} == {"chance"}
    assert calls() == []


def test_reloading_does_not_hammer_a_failing_plugin(server, switch, calls):
    switch.write_text("raises")
    server.open_session("own", force_recommender="mine")
    visitor = Visitor(server.room_link("own", "impatient")).go_to("Choices").submit()
    for _ in range(6):
        visitor.open(visitor.url)
        assert visitor.response.status_code == 503
    assert len(calls()) == 2


def test_a_wait_holds_up_nobody_and_its_result_outlasts_a_restart(server, switch, calls):
    switch.write_text("waits")
    session = server.open_session("own", force_recommender="mine")
    with ThreadPoolExecutor(3) as threads:
        names = ["stays", "leaves", "erased"]
        stays, leaves, erased = threads.map(lambda name: someone_waiting(server, name), names)
    assert stays.text.startswith("One moment") and "mine" not in stays.html
    assert stays.html == leaves.html
    assert Visitor(server.room_link("own", "passer-by")).go_to("Choices").response.ok
    until(lambda: len(calls()) == 3)
    admin, report = server.admin(), f"{server.url}/AdminReport/{session}"
    assert "3 participant(s) are waiting" in admin.get(report).text
    assert "paused" not in admin.get(report).text
    erase(admin, report, erased)

    switch.write_text("")
    poll = stays.client.get(stays.url, headers={"X-Waiting": "yes"}, timeout=60)
    assert poll.status_code == 204
    stays.open(stays.url)
    stays.submit()
    events = server.table("events", session)
    (on_list,) = [event for event in events if event["step"] == "list"]
    assert int(on_list["response_ms"]) < 1900  # They had waited for more than two seconds.
    until(lambda: "are waiting" not in admin.get(report).text)
    assert stored_results(server) == 1  # That is the result of the one who left.

    server.process.kill()  # The workers are left to notice this themselves.
    until(lambda: not any(map(is_running, calls())))
    server.start()
    leaves.open(leaves.url)
    assert (leaves.page, leaves.response.status_code, len(calls())) == ("Suggestions", 200, 3)
    erase(server.admin(), report, leaves)
    assert stored_results(server) == 0


def test_an_edit_to_a_plugin_waits_for_the_next_session(server, folder, switch):
    switch.write_text("")
    server.open_session("own", force_recommender="mine")
    midway = Visitor(server.room_link("own", "midway")).go_to("Choices")
    file = folder / "plugins/mine.py"
    try:
        file.write_text("raise ValueError('half an edit')")
        assert "half an edit" in server.try_session("own").text
        assert "Ours." in midway.finish().text
    finally:
        file.write_text(PLUGIN)


def test_bots_never_meet_the_waiting_page(switch, calls, tmp_path):
    create_project(tmp_path)
    arms, files = ARMS.format(switch=switch), {"plugins/mine.py": PLUGIN}
    study_with(tmp_path / "studies/own", STEPS, arms, files=files)
    switch.write_text("slow")
    result = run_otree(tmp_path, "test", "own", 2)
    assert result.returncode == 0 and calls(), result.stdout + result.stderr


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("", 0, "The plug-in `mine` takes"),
        *((fault, 1, FAULTS[fault]) for fault in ("nan", "crashes")),
    ],
)
def test_check_runs_and_times_the_plugin(recstudy, folder, switch, fault, status, message):
    switch.write_text(fault)
    result = recstudy("check", folder)
    assert (result.status, message in result.out) == (status, True), result.out
    assert ("runs as an experiment" in result.out) == (status == 0)


def test_check_ends_although_the_plugin_does_not(recstudy, switch, tmp_path):
    switch.write_text("waits")
    tables = ARMS.format(switch=switch) + "[recommending]\nplugin_seconds = 0.3"
    folder = study_with(tmp_path / "stuck", STEPS, tables, files={"plugins/mine.py": PLUGIN})
    result = recstudy("check", folder)
    assert (result.status, "took longer than 0.3 s" in result.out) == (1, True), result.out
