"""`recstudy recruit` writes a sound posting, and refuses a costly slip."""

import csv
import json
from dataclasses import asdict
from pathlib import Path

import pytest

from recommender_core.analysis.export.writer import complete_table
from recommender_core.experiment.description import Description
from recommender_core.study import load_study
from tests.commands.shortcuts import reading_once
from tests.support.mock_panel import SECTIONS
from tests.support.studies import Walk, edit_toml

CODES = {"completed": "C1", "no_consent": "C2", "failed_comprehension": "C3", "screened_out": "C4"}
PILOT_STUDY = "5f" * 12

__all__ = ["reading_once"]

pytestmark = pytest.mark.usefixtures("reading_once")


@pytest.fixture
def recruit(studies, recstudy):
    edit_toml(studies / "courses/study.toml", {"prolific": CODES})

    def run(*options, study="courses", url="https://lab.example.org/"):
        return recstudy("recruit", study, "--url", url, "--places", 200, "--out", "out", *options)

    return run


def draft():
    return json.loads(Path("out/draft.json").read_text())


def test_the_draft_and_the_sheet_say_the_same(recruit):
    options = "--minutes 11 --hourly-rate 10 --devices Desktop,tablet --at-once 40"
    assert "not against the live service" in recruit(*options.split()).out
    found, sheet = draft(), Path("out/sheet.txt").read_text("utf-8")
    assert found["external_study_url"] == (
        "https://lab.example.org/room/courses?PROLIFIC_PID={{%PROLIFIC_PID%}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (found["reward"], found["total_available_places"], found["filters"]) == (184, 200, [])
    assert found["device_compatibility"] == ["desktop", "tablet"]
    assert found["submissions_config"]["max_concurrent_submissions"] == 40
    actions = {code["code"]: code["actions"][0] for code in found["completion_codes"]}
    assert [action["action"] for action in actions.values()] == [
        *("MANUALLY_REVIEW", "REQUEST_RETURN", "REQUEST_RETURN", "FIXED_SCREEN_OUT_PAYMENT")
    ]
    assert (actions["C4"]["fixed_screen_out_reward"], actions["C4"]["slots"]) == (34, 50)
    for words in (found["external_study_url"], *actions, "1.84 GBP", "385.00 GBP", "pauses"):
        assert words in sheet
    assert "bias" not in (found["name"] + found["description"]).lower()


def test_codes_are_made_only_when_asked_and_only_once(recruit, studies):
    settings = studies / "jokes/study.toml"
    before, jokes = settings.read_text("utf-8"), load_study(studies / "jokes")
    assert "--make-codes" in recruit(study="jokes").err
    assert recruit("--make-codes", "--hourly-rate", 1, study="jokes").status == 1
    assert settings.read_text("utf-8") == before and not Path("out").exists()
    assert "New codes" in recruit("--make-codes", study="jokes").out
    first, study = draft(), load_study(studies / "jokes")
    exits = [study.panel.completed, study.panel.no_consent, study.panel.screened_out]
    assert [code["code"] for code in first["completion_codes"]] == exits
    assert study.fingerprint == jokes.fingerprint and "PLACEHOLDER" not in str(exits)
    assert first["estimated_completion_time"] == 20  # As its consent page states.
    assert "New codes" not in recruit("--make-codes", study="jokes").out and draft() == first


@pytest.mark.parametrize(
    ("url", "cure"),
    [
        ("http://lab.example.org", "with https://"),
        ("lab.example.org", "with https://"),
        ("http://localhost:8000", "public https address"),
        ("https://127.1", "public https address"),
        ("https://[::1]:8000", "public https address"),
        ("https://192.168.0.7", "public https address"),
        ("https://lab.example.org/room/jokes", "Give only https://lab.example.org."),
        ("https://lab.example.org/?PROLIFIC_PID=1", "Give only https://lab.example.org."),
    ],
)
def test_an_address_that_participants_cannot_use_is_refused(recruit, url, cure):
    assert cure in recruit(url=url).err and not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ("--minutes 10 --reward 0.99", "Pay at least 1.00 GBP"),
        ("--minutes 10 --hourly-rate 7.99 --currency usd", "minimum of 8.00 USD"),
        ("--minutes 10 --reward 150", "not in cents"),
        ("--reward nan", "above 0"),
        ("--reward 2 --hourly-rate 9", "either"),
        ("--currency EUR", "GBP or USD"),
        ("--minutes 10 --screen-out-reward 1.5", "less than 1.50 GBP"),
        ("--devices phone", "desktop, tablet, mobile"),
        ("--block pilot", "no study's ID"),
    ],
)
def test_a_costly_slip_is_refused(recruit, options, cure):
    assert cure in recruit(*options.split()).err and not Path("out").exists()


def test_a_pilot_gives_the_time_and_is_blocked(recruit, courses):
    people = [asdict(Walk(courses, seed).finish().person) for seed in range(3)]
    for kind in ("simulated", "real"):
        for person, minutes in zip(people, (7, 12, 40), strict=True):
            person |= {"session_kind": kind, "finished_at": f"2030-01-01T00:{minutes:02}:30.000Z"}
            person["prolific_study_id"] = PILOT_STUDY if minutes < 40 else "forged"
        with Path("pilot.csv").open("w", encoding="utf-8", newline="") as file:
            rows = complete_table([Description.of(courses)], {"participants": people})
            csv.writer(file).writerows(rows)
        assert ("simulated" in recruit("--pilot", "pilot.csv").err) == (kind == "simulated")
    assert (draft()["estimated_completion_time"], draft()["reward"]) == (13, 195)
    (blocklist,) = draft()["filters"]
    assert blocklist == {
        "filter_id": "previous_studies_blocklist",
        "selected_values": [PILOT_STUDY],
    }


@pytest.mark.parametrize(
    ("panel", "link", "refusal"),
    [
        ("sona", "/room/courses?sona_id=%SURVEY_CODE%\n", "SONA grants credit"),
        ("connect", "/room/courses\n", "minimum of 7.50 USD"),
        ("other", "/room/courses?rid={id}\n", ""),
    ],
)
def test_other_panels_get_a_sheet_without_their_secrets(recruit, studies, panel, link, refusal):
    edit_toml(studies / "courses/study.toml", {"prolific": None, "panel": SECTIONS[panel]})
    result = recruit("--hourly-rate", 7)
    assert refusal in result.err and result.status == bool(refusal)
    assert recruit().status == 0 and not Path("out/draft.json").exists()
    sheet = Path("out/sheet.txt").read_text("utf-8")
    assert link in sheet and not any(word in sheet for word in ("T0KEN", "C0FFEE", "Prolific"))


def test_a_rehearsal_under_devserver_sets_no_time(recruit, courses):
    rehearsed = {
        "session_kind": "real",
        "devserver": True,
        "finished_at": "2030-01-01T00:50:00.000Z",
    }
    people = [asdict(Walk(courses, seed).finish().person) | rehearsed for seed in range(3)]
    with Path("pilot.csv").open("w", encoding="utf-8", newline="") as file:
        rows = complete_table([Description.of(courses)], {"participants": people})
        csv.writer(file).writerows(rows)
    assert "only 0 people in the export" in recruit("--pilot", "pilot.csv").out
