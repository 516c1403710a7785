"""One test for each of Prolific's rules that docs/panels.md lists, and the other panels' own."""

import csv
import json
from pathlib import Path

import pytest

from recommender_core.study import load_study
from tests.commands.shortcuts import export_in_memory, reading_once
from tests.experiment.screens.examples import QUESTIONNAIRES, RATINGS
from tests.support.mock_panel import SECTIONS
from tests.support.payouts import (
    CODES,
    PANEL_STUDY,
    SURVEY,
    arrive,
    earn_bonus,
    lines_of,
    on_panel,
    price_step,
    with_late_assignment,
    write_export,
)
from tests.support.studies import edit_toml

QUIZ = '{ type = "quiz", ask = "rules" }'
ONE_ATTEMPT = '{ type = "quiz", ask = "rules", attempts = 1 }'
LONG_TASK = '{ type = "ratings", initial = 60 }'
INVENTED = '{ name = "pay", type = "price", items = 2, anchors = ["high_artificial"] }'

__all__ = ["reading_once"]

pytestmark = pytest.mark.usefixtures("empty_project", "reading_once")


@pytest.fixture
def recruit(recstudy):
    def run(folder, *options):
        where = ("--url", "https://lab.example.org", "--places", 9, "--out", "out")
        return recstudy("recruit", folder, *where, *options)

    return run


@pytest.fixture
def refusal(recstudy, recruit):
    """What both `check` and `recruit` refuse a study for. It must load all the same."""

    def run(folder):
        load_study(folder)
        checked, recruited = recstudy("check", folder), recruit(folder)
        assert checked.status == recruited.status, checked.out + recruited.err
        assert recruited.err.removeprefix("Error: ").partition("\n")[0] in checked.out
        return recruited.err

    return run


@pytest.fixture
def compare(recstudy):
    """Run `payments` with Prolific's rows, and return each mismatch's problem by ID."""

    def run(export, *rows):
        header = "Submission id,Participant id,Status,Completion code,Age,Sex"
        Path("prolific.csv").write_text("\n".join([header, *rows]))
        assert recstudy("payments", export, "--prolific", "prolific.csv").status == 0
        return {row[0]: row[1] for row in csv.reader(lines_of("payments", "mismatches.csv")[1:])}

    return run


def draft():
    return json.loads(Path("out/draft.json").read_text())


def test_link_has_prolifics_three_placeholders(recruit):
    recruit(on_panel([SURVEY]))
    assert draft()["external_study_url"] == (
        "https://lab.example.org/room/shop?PROLIFIC_PID={{%PROLIFIC_PID%}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )


def test_completion_has_a_code_for_each_exit(recruit, refusal):
    recruit(on_panel([QUIZ, SURVEY]))
    assert [code["code"] for code in draft()["completion_codes"]] == ["C1", "C2", "C3"]
    panel = {"type": "prolific", **CODES, "completed": "https://example.org/done"}
    assert "needs a completion code" in refusal(on_panel([SURVEY], "second", panel))


def test_consent_is_stored_with_its_time_and_the_id(recstudy):
    folder = on_panel([SURVEY])
    study = load_study(folder)
    walks = [arrive(study, 1, "ann").submit(), arrive(study, 2, "bob").submit(consent="no")]
    rows = csv.DictReader(lines_of(".", write_export(study, walks)))
    times = {row["prolific_pid"]: row["consented_at"] for row in rows if row["prolific_pid"]}
    assert times == {"ann": "2030-01-01T00:00:30.000Z", "bob": ""}
    edit_toml(folder / "study.toml", {"steps": [{"type": "questions", "ask": "liking"}]})
    checked = recstudy("check", folder)
    assert checked.status == 1 and "consent" in checked.out


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([QUIZ, RATINGS], ""),
        ([SURVEY, '{ type = "text", text = "Read this." }', QUIZ, RATINGS], ""),
        ([ONE_ATTEMPT, RATINGS], "at least 2 attempts"),
        (['{ type = "practice", attempts = 1 }', RATINGS], "at least 2 attempts"),
        ([RATINGS, QUIZ, SURVEY], "only at the start"),
        ([SURVEY, QUIZ], "only at the start"),
    ],
)
def test_comprehension_is_checked_at_the_start_with_two_attempts(refusal, steps, cause):
    found = refusal(on_panel(steps))
    assert cause in found and bool(found) == bool(cause)


def test_a_late_quiz_is_no_fault_on_another_panel_and_a_warning_without_one(refusal, recstudy):
    folder = on_panel([RATINGS, ONE_ATTEMPT], panel=SECTIONS["other"])
    assert refusal(folder) == ""
    edit_toml(folder / "study.toml", {"panel": None})
    checked = recstudy("check", folder)
    assert checked.status == 0 and "only at the start" in checked.out


def test_failed_comprehension_means_a_return_and_never_a_rejection(recruit, compare):
    folder = on_panel([QUIZ, SURVEY])
    recruit(folder)
    assert draft()["completion_codes"][2]["actions"][0]["action"] == "REQUEST_RETURN"
    study = load_study(folder)
    walks = [arrive(study, seed, name).submit() for seed, name in enumerate(["ann", "bob"])]
    for walk in walks:
        wrong = {field: "praise" for field, value in walk.answers().items() if value == "time"}
        walk.submit(**wrong).submit(**wrong)
    found = compare(
        export_in_memory(study, walks), "1,ann,AWAITING REVIEW,C3,,", "2,bob,REJECTED,C3,,"
    )
    assert ["ask for a return, and never reject" in found[n] for n in ("ann", "bob")] == [True] * 2


def test_one_failed_attention_check_costs_nobody_their_reward(refusal, compare):
    attention = '{ type = "questions", ask = "rules" }'
    study = load_study(on_panel([LONG_TASK, attention]))
    walks = [arrive(study, seed, name).finish() for seed, name in enumerate(["ann", "bob"])]
    for walk in walks:
        walk.person.attention_failed = 1
    found = compare(
        export_in_memory(study, walks), "1,ann,AWAITING REVIEW,C1,,", "2,bob,REJECTED,C1,,"
    )
    assert lines_of("payments", "approve.txt") == ["ann"] and "no ground" in found["bob"]
    harsh = QUESTIONNAIRES["rules"].replace('"time"', '"time"\nscreen_out = ["praise"]')
    files = {"questionnaires/rules.toml": harsh}
    assert "`paid_for` ends the study" in refusal(
        with_late_assignment(on_panel([LONG_TASK, attention, SURVEY], "b", files=files))
    )
    assert refusal(with_late_assignment(on_panel([attention, SURVEY], "short", files=files))) == ""


def test_deception_needs_the_prescreener_and_a_debrief_for_those_who_time_out(recruit, compare):
    assert "This study deceives" not in recruit(on_panel([SURVEY], "honest")).out
    folder = on_panel([INVENTED, SURVEY])
    assert "requires its deception prescreener" in recruit(folder).out
    study = load_study(folder)
    names = ["returned", "timed_out", "working"]
    walks = [arrive(study, seed, name).go_to("survey") for seed, name in enumerate(names)]
    rows = (
        "1,returned,RETURNED,,CONSENT_REVOKED,",
        "2,timed_out,TIMED-OUT,,,",
        "3,working,ACTIVE,,,",
    )
    compare(export_in_memory(study, walks), *rows)
    assert lines_of("payments", "debrief_*_ids.txt") == ["returned", "timed_out"]


def test_places_are_reopened_and_someone_who_timed_out_but_finished_is_paid(recruit, compare):
    folder = on_panel([price_step()])
    recruit(folder)
    assert "session with 18 slots" in " ".join(lines_of("out", "sheet.txt"))
    study = load_study(folder)
    found = compare(export_in_memory(study, [earn_bonus(study, 1, "late")]), "1,late,TIMED-OUT,,,")
    assert lines_of("payments", "approve.txt") == ["late"] and "approve it" in found["late"]
    assert lines_of("payments", "bonuses*") == ["late,0.99"]


def test_bulk_approval_has_an_id_per_line_and_names_the_study(recstudy):
    study = load_study(on_panel([SURVEY]))
    walks = [arrive(study, seed, name).finish() for seed, name in enumerate(["ann", "bob"])]
    printed = recstudy("payments", export_in_memory(study, walks)).out
    assert f"prolific submission bulk-approve -s {PANEL_STUDY} -f" in printed
    assert Path(f"payments/approve_{PANEL_STUDY}.txt").read_text() == "ann\nbob\n"


def test_bulk_bonuses_come_in_lists_of_200(recstudy):
    study = load_study(on_panel([price_step("£")]))
    export = export_in_memory(study, [earn_bonus(study, n, f"id{n:03}") for n in range(201)])
    assert "198.00 GBP" in recstudy("payments", export).out
    first, second = (lines_of("payments", f"bonuses_*_part{n}of2.txt") for n in (1, 2))
    assert (len(first), second) == (200, ["id200,0.99"])
    assert (
        "201 already paid" in recstudy("payments", export, "--paid", "payments", "--out", "b").out
    )


def test_the_draft_names_its_project_and_loses_no_link_or_heading(recruit):
    text = r'consent.experiment = "### Privacy\n\nRead [our notice](https://lab.example/p?a&b)."'
    folder = on_panel([SURVEY], files={"texts/en.toml": text})
    assert "account's first project" in recruit(folder).out and "project" not in draft()
    assert "no project's ID" in recruit(folder, "--project", "My project").err
    recruit(folder, "--project", "ab" * 12)
    assert draft()["project"] == "ab" * 12
    assert draft()["description"].startswith(
        "<p><strong>Privacy</strong></p>\n<p>Read our notice (https://lab.example/p?a&amp;b).</p>"
    )


def test_ai_tools_are_forbidden_in_words(recruit):
    recruit(on_panel([SURVEY]))
    assert "may not use AI tools" in draft()["description"]
    assert "does not work in oTree" in " ".join(lines_of("out", "sheet.txt"))


def test_the_demographic_export_may_hide_any_cell(compare):
    study = load_study(on_panel([SURVEY]))
    names = ["expired", "revoked", "returned", "rejected"]
    export = export_in_memory(
        study, [arrive(study, n, name).finish() for n, name in enumerate(names)]
    )
    hidden = "CONSENT_REVOKED,CONSENT_REVOKED"
    found = compare(
        export,
        "1,expired,APPROVED,DATA_EXPIRED,DATA_EXPIRED,DATA_EXPIRED",
        *(f"2,revoked,APPROVED,C1,{hidden}", f"3,returned,RETURNED,,{hidden}"),
        f"4,rejected,REJECTED,C1,{hidden}",
    )
    assert lines_of("payments", "approve.txt") == ["expired"] and "expired" not in found
    assert lines_of("payments", "withdrawn.txt") == ["rejected", "returned", "revoked"]


def test_a_late_screen_out_is_paid_for_the_time_until_then(recruit):
    adults = QUESTIONNAIRES["person"].replace("minimum = 18", "minimum = 1\nscreen_out_below = 18")
    steps = [LONG_TASK, '{ type = "questions", ask = "person" }', SURVEY]
    recruit(with_late_assignment(on_panel(steps, files={"questionnaires/person.toml": adults})))
    (screening,) = draft()["completion_codes"][-1]["actions"]
    assert 0.7 * draft()["reward"] < screening["fixed_screen_out_reward"] < draft()["reward"]


@pytest.mark.parametrize(
    ("ending", "is_refused"),
    [
        *[(ending, True) for ending in ("?rid=XXX", "?RID=123", "?uid=[ID]", "?a=1&uid=", "/xxxx")],
        *[(ending, True) for ending in ("?id=RESPONDENT_ID", "?uid=RID", "/*|ID|*")],
        *[(ending, False) for ending in ("?rid={id}", "?id=77&code=YWJj==", "/code/A1", "")],
    ],
)
def test_a_return_address_with_an_example_for_the_id_is_refused(refusal, ending, is_refused):
    panel = SECTIONS["other"] | {"screened_out": f"https://panel.example/T0KEN{ending}"}
    found = refusal(on_panel([SURVEY], panel=panel))
    assert ("Write {id} in its place" in found) == is_refused and "T0KEN" not in found


@pytest.mark.parametrize("panel", ["sona", "connect"])
def test_the_sheet_comes_before_the_address_that_it_tells_how_to_get(recruit, panel):
    folder = on_panel([SURVEY], panel={"type": panel})
    result = recruit(folder)
    assert "Paste it into study.toml" in result.out and "not ready" in result.out
    sheet = Path("out/sheet.txt").read_text("utf-8")
    assert "/room/shop" in sheet and "Not set yet" in sheet and "PLACEHOLDER" not in sheet
