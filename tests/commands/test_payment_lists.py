"""Approvals and bonuses per study on the panel, and SONA's credit."""

import csv
from dataclasses import asdict
from pathlib import Path

import pytest

from recommender_core.analysis.export.writer import complete_table
from recommender_core.experiment.description import Description
from recommender_core.study import load_study
from tests.commands.shortcuts import reading_once
from tests.support.mock_panel import SECTIONS
from tests.support.studies import Walk, edit_toml

PEOPLE = {
    "first": ("studyA", [0.1, 0.2]),
    "Second": ("studyB", [1.005]),
    "third": ("studyB", [2]),
    "nothing": ("studyB", [0]),
    "third,99": ("studyB", [1]),
    "quit": ("studyB", [1]),
    "odd": ("../up", [1]),
}

__all__ = ["reading_once"]

pytestmark = pytest.mark.usefixtures("reading_once")


def write_export(study, people):
    tables = {"participants": [], "measures": []}
    for seed, (name, (panel_study, bonuses)) in enumerate(people.items()):
        walk = Walk(study, seed)
        if name != "quit":
            walk.submit(consent="no" if name == "declined" else "yes").finish()
        ids = {"prolific_pid": name, "prolific_study_id": panel_study, "session_kind": "real"}
        tables["participants"].append(asdict(walk.person) | ids)
        owner = {"participant": walk.person.participant, "step": "pay", "measure": "bonus"}
        tables["measures"] += [owner | {"value": bonus} for bonus in bonuses]
    with Path("export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(complete_table([Description.of(study)], tables))
    return "export.csv"


@pytest.fixture
def export(tmp_path, monkeypatch, courses):
    monkeypatch.chdir(tmp_path)
    return write_export(courses, PEOPLE)


def test_each_prolific_study_has_its_own_lists(export, recstudy):
    assert recstudy("payments", export).status == 0
    assert Path("payments/approve_studya.txt").read_text() == "first\n"
    assert Path("payments/approve_studyb.txt").read_text() == "Second\nnothing\nthird\nthird,99\n"
    assert Path("payments/bonuses_studya.txt").read_text() == "first,0.30\n"
    assert Path("payments/bonuses_studyb.txt").read_text() == "Second,1.01\nthird,2.00\n"
    assert "third,99" in Path("payments/settle_by_hand.csv").read_text()
    assert Path("payments/approve_..%2Fup.txt").read_text() == "odd\n"


def test_no_rerun_lists_a_paid_bonus_again(export, recstudy, courses):
    recstudy("payments", export)
    assert "paid twice" in recstudy("payments", export).err
    write_export(courses, PEOPLE | {"later": ("studyB", [0.5])})
    assert recstudy("payments", export, "--paid", "payments", "--out", "second").status == 0
    assert recstudy("payments", export, "--paid", "second", "--out", "third").status == 0
    for folder, due in (("second", "later,0.50\n"), ("third", "")):
        assert "".join(path.read_text() for path in Path(folder).glob("bonuses*")) == due


def test_a_list_of_the_paid_may_come_from_a_spreadsheet(export, recstudy):
    Path("paid.csv").write_bytes('\ufeffSECOND;"1,01"\r\n\r\nthird,£1.5\r\nfirst\r\nwho,1'.encode())
    result = recstudy("payments", export, "--paid", "paid.csv")
    assert "1 of those already paid match nobody" in result.out
    assert [path.read_text() for path in Path("payments").glob("bonuses_study*")] == ["", ""]
    assert "third,2.00,was paid 1.50" in Path("payments/settle_by_hand.csv").read_text()
    Path("paid.csv").write_text("first,0.30\nSecond,paid")
    assert "line 2" in recstudy("payments", export, "--paid", "paid.csv", "--out", "new").err


def test_sonas_list_has_those_who_earned_credit(studies, recstudy):
    edit_toml(studies / "courses/study.toml", {"prolific": None, "panel": SECTIONS["sona"]})
    people = dict.fromkeys(("04567", "declined", "quit"), ("", []))
    recstudy("payments", write_export(load_study(studies / "courses"), people))
    rows = list(csv.reader(Path("payments/sona_credit.csv").read_text().splitlines()))
    assert [row[:2] for row in rows] == [["survey_code", "status"], ["04567", "completed"]]
