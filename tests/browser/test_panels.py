"""From each panel to the study and back. The panels are one mock on loopback."""

import shutil

import pytest
from bs4 import BeautifulSoup

from recommender_core.files.project import create_project
from tests.experiment.screens.examples import study_with
from tests.support.mock_panel import CONNECT_DONE, SECTIONS, SONA_CREDIT, MockPanel, filled
from tests.support.studies import edit_toml
from tests.support.visitor import Visitor

RETURNS = {
    "prolific": "https://app.prolific.com/submissions/complete?cc=DONE1",
    "sona": f"{SONA_CREDIT}&survey_code=Ab%261%20%23%2F",
    "connect": CONNECT_DONE,
    "other": "https://panel.example/done?rid=Ab%261%20%23%2F&status=1",
}
NAMES = {"prolific": "Prolific", "sona": "SONA", "connect": "Connect"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    shutil.rmtree(folder / "studies")
    for name, section in SECTIONS.items():
        study = study_with(folder / "studies" / name, ['{ type = "questions", ask = "liking" }'])
        (study / "model.npz").unlink()
        edit_toml(study / "study.toml", {"panel": section})
    return folder


def link_for(server, panel, person):
    """From the URL that the admin tells the researcher to paste."""
    page = BeautifulSoup(
        server.admin().get(f"{server.url}/room_with_session/{panel}").text, "html.parser"
    )
    return filled(server.url + page.select_one("#link").get_text(), panel, person)


@pytest.mark.parametrize("panel", SECTIONS)
def test_a_participant_enters_and_returns_by_the_panels_links(browser, server, panel):
    session = server.open_session(panel, 2)
    with MockPanel() as mock, browser.new_context() as context:
        mock.study_link = link_for(server, panel, "Ab&1 #/")
        mock.stand_in_for_other_hosts(context)
        page = context.new_page()
        page.goto(mock.url)
        page.get_by_role("link", name="Start").click()
        page.get_by_label("Yes. I have read").check()
        page.get_by_role("button", name="Continue").click()
        page.wait_for_url("**/Questions/*")
        page.goto(mock.study_link)
        for question in page.locator("fieldset").all():
            question.locator("label").first.click()
        page.get_by_role("button", name="Continue").click()
        page.wait_for_url("**/End/*")
        text = page.inner_text("main")
        assert [key for key, name in NAMES.items() if name in text] == [panel] * (panel in NAMES)
        page.get_by_role("link", name="Return to").click()
        page.get_by_text("Recorded", exact=True).wait_for()
        assert mock.returns == [RETURNS[panel]]
    (row,) = server.table("participants", session)
    assert (row["prolific_pid"], row["panel"], row["rewarded"]) == ("Ab&1 #/", panel, "1")
    assert row["prolific_session_id"] == "visit1" * (panel in ("prolific", "connect"))
    report = server.admin().get(f"{server.url}/AdminReport/{session}").text
    everything = server.download().decode() + str(server.wide()) + report
    assert "T0KEN" not in everything and "C0FFEE" not in everything


@pytest.mark.parametrize(
    ("panel", "link", "code"),
    [
        ("sona", None, None),
        ("connect", None, "PARTIAL1"),
        ("other", "https://panel.example/out/declines", None),
    ],
)
def test_declining_earns_no_credit_and_nobody_takes_part_twice(server, panel, link, code):
    server.open_session(panel, 2)
    unfilled = link_for(server, panel, "").replace("sona_id=", "sona_id=%SURVEY_CODE%")
    assert "valid participant ID" in Visitor(unfilled).text
    person = Visitor(link_for(server, panel, "declines")).submit(consent="no")
    assert (person.soup.a and person.soup.a["href"]) == link
    assert [found.get_text() for found in person.soup.select(".code")] == [code] * bool(code)
    finisher = Visitor(link_for(server, panel, "once")).finish()
    full = Visitor(link_for(server, panel, "late"))
    assert "All places" in full.text and "Prolific" not in full.text
    before_the_end = "".join(html for _, html in [*person.seen, *finisher.seen[:-1]])
    assert not any(word in before_the_end for word in ("T0KEN", "C0FFEE", "/done", "Prolific"))

    session = server.open_session(panel, 1)
    again = Visitor(link_for(server, panel, "ONCE"))
    assert "already taken part" in again.text and server.table("participants", session) == []
    assert Visitor(server.url + again.soup.a["href"]).html == finisher.html


def test_a_finisher_keeps_their_way_back_when_the_study_changes_its_panel(server, project):
    server.open_session("sona", 2)
    link = link_for(server, "sona", "4711")
    finisher = Visitor(link).finish()
    way_back = finisher.soup.a["href"]
    rehearsal = server.open_session("sona", 1, room=False, test_run=True)
    (slot,) = server.start_links(rehearsal, ids=False)
    nameless = Visitor(slot).finish()
    assert "T0KEN" not in nameless.html and "held no participant ID" in nameless.text
    edit_toml(project / "studies/sona/study.toml", {"panel": SECTIONS["prolific"]})
    server.open_session("sona", 1)
    assert Visitor(link).soup.a["href"] == way_back == f"{SONA_CREDIT}&survey_code=4711"
