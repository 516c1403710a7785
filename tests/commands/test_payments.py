"""Whoever completed is approved, and Prolific's records are compared with the export."""

from pathlib import Path

import pandas as pd
import pytest

from tests.commands.shortcuts import reading_once
from tests.support.payouts import write_export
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

__all__ = ["reading_once"]

pytestmark = pytest.mark.usefixtures("reading_once")


@pytest.fixture(scope="module")
def exported_bytes(courses, tmp_path_factory):
    walks = []
    for seed, name in enumerate(["=1+1", *COMPLETERS[1:], "quit", "declined", "tester"]):
        walk = Walk(courses, seed)
        if name != "quit":
            walk.submit(consent="no" if name == "declined" else "yes").finish()
        walk.person.prolific_pid = name
        walk.person.session_kind = "test" if name == "tester" else "real"
        walk.person.attention_failed = int(name == "inattentive")
        walks.append(walk)
    return write_export(courses, walks, tmp_path_factory.mktemp("export") / "all.csv").read_bytes()


@pytest.fixture
def export(studies, exported_bytes):
    Path("export.csv").write_bytes(exported_bytes)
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
    assert people.set_index("participant")["exclusion_reason"]["p5"] == "left_out"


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
