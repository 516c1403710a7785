import csv
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from recommender_core.analysis.export.writer import complete_table
from recommender_core.experiment.description import Description
from recommender_core.study import load_study
from tests.support.studies import Walk

PROLIFIC = """Submission id,Participant id,Status,Completion code,Age,Sex
1,FINE,AWAITING REVIEW,PLACEHOLDER_1,30,Female
2,inattentive,APPROVED,PLACEHOLDER_1,DATA_EXPIRED,Male
3,withdrew,RETURNED,,CONSENT_REVOKED,CONSENT_REVOKED
4,quit,AWAITING REVIEW,NOCODE,41,Male
5,stranger,AWAITING REVIEW,PLACEHOLDER_1,22,Male
6,late,TIMED-OUT,,25,Female
7,miscoded,AWAITING REVIEW,WRONG,25,Female
8,never_came,RETURNED,,25,Female
9,declined,RETURNED,PLACEHOLDER_2,25,Female
"""
COMPLETERS = ["'=1+1", "fine", "inattentive", "late", "miscoded", "withdrew"]


@pytest.fixture
def export(studies):
    study, tables = load_study(studies / "courses"), {"participants": []}
    names = ["=1+1", *COMPLETERS[1:], "quit", "declined", "tester"]
    for seed, name in enumerate(names):
        walk = Walk(study, seed)
        if name != "quit":
            walk.submit(consent="no" if name == "declined" else "yes").finish()
        walk.person.prolific_pid = "late?PROLIFIC_PID=late" if name == "late" else name
        walk.person.session_kind = "test" if name == "tester" else "real"
        walk.person.attention_failed = int(name == "inattentive")
        tables["participants"].append(asdict(walk.person))
        for row in walk.rows:
            tables.setdefault(row.table, []).append(asdict(row) | {"participant": f"p{seed}"})
    with Path("export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(complete_table([Description.of(study)], tables))
    return "export.csv"


def test_everyone_who_completed_is_approved_whatever_their_attention(export, recstudy):
    result = recstudy("payments", export)
    assert Path("payments/approve.txt").read_text().splitlines() == COMPLETERS
    assert "1 in other sessions were left out" in result.out


def test_mismatches_go_both_ways_and_the_withdrawn_can_be_left_out(export, recstudy):
    Path("prolific.csv").write_text(PROLIFIC)
    assert recstudy("payments", export, "--prolific", "prolific.csv").status == 0
    assert dict(pd.read_csv("payments/mismatches.csv").iloc[:, :2].values) == {
        "'=1+1": "completed here, but is not on Prolific's list",
        "late": "timed out on Prolific, but completed here: approve it there all the same",
        "withdrew": "completed here, but awaits no payment on Prolific",
        "miscoded": "entered the code WRONG, but got PLACEHOLDER_1",
        "quit": "submitted on Prolific, but did not complete here",
        "stranger": "submitted on Prolific, but never arrived here",
    }
    assert Path("payments/withdrawn.txt").read_text() == "declined\nwithdrew\n"
    recstudy("analyse", export, "--leave-out", "payments/withdrawn.txt", "--out", "results")
    people = pd.read_csv("results/tables/participants.csv")
    assert "p5" not in set(people.query("included == 1")["participant"])


def test_another_file_in_place_of_prolifics_is_named(export, recstudy):
    result = recstudy("payments", export, "--prolific", "studies/jokes/items.csv")
    assert "`participant_id` is missing" in result.err
    assert not Path("payments").exists()


def test_prolifics_older_spellings_give_the_same_lists(export, recstudy):
    Path("new.csv").write_text(PROLIFIC.replace("withdrew,RETURNED", "withdrew,APPROVED"))
    older = Path("new.csv").read_text().replace("CONSENT_REVOKED", "CONSENT REVOKED")
    Path("old.csv").write_text(older.replace("Completion code", "entered_code"))
    for name in ("new", "old"):
        recstudy("payments", export, "--prolific", f"{name}.csv", "--out", name)
    for name in ("approve.txt", "withdrawn.txt", "mismatches.csv"):
        assert Path("old", name).read_text() == Path("new", name).read_text()
    assert "withdrew" in Path("old/withdrawn.txt").read_text()
    assert "entered the code WRONG" in Path("old/mismatches.csv").read_text()


def test_a_finisher_who_returned_was_rejected_or_revoked_is_not_approved(export, recstudy):
    Path("prolific.csv").write_text(
        "Participant id,Status,Age\nfine,RETURNED,30\nfine,AWAITING REVIEW,30\nlate,TIMED-OUT,30\n"
        "inattentive,REJECTED,30\nmiscoded,RETURNED,30\nwithdrew,AWAITING REVIEW,CONSENT_REVOKED\n"
    )
    assert "3 completed, but" in recstudy("payments", export, "--prolific", "prolific.csv").out
    assert Path("payments/approve.txt").read_text().split() == ["'=1+1", "fine", "late"]
    assert Path("payments/withdrawn.txt").read_text().split() == ["miscoded", "withdrew"]
