"""Whom and what `share` withholds, and that those people are still counted."""

import json

import pandas as pd
import pytest

from recommender_core.analysis.export.reader import read_export
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from recommender_core.tools.sharing.secrets import Secrets
from tests.analysis.exports import Data, Output
from tests.analysis.planted import walked

PEOPLE, CODE, PID = 24, "C1Q7ZK4M", "5f3c1a77e0b24d5590aa31c7"
STUDY = f"""
format = 2
title = "Withheld"
steps = [
  {{ type = "consent" }},
  {{ name = "entry", type = "questions", ask = ["about"] }},
  {{ type = "assign" }},
  {{ name = "offer", type = "list", recommender = "r", length = {{ by = "size", s = 2, l = 4 }} }},
  {{ name = "survey", type = "questions", ask = ["closing"] }},
]
groups = {{ question = "pet", labels = ["cat", "dog"] }}
assignment.strata = ["gender"]
recommenders.r = {{ type = "random" }}
factors.size = ["s", "l"]
debrief = [{{ name = "code", text = "Your code is {CODE}." }}]

[[hypotheses]]
name = "longer"
outcome = "glad"
compare.size = ["l", "s"]
covariates = "job"

[[hypotheses]]
name = "older"
outcome = "glad"
slope = "age"
"""


def choice(name, *options):
    listed = ", ".join(f'{option} = "{option}"' for option in options)
    return f'{{ name = "{name}", type = "choice", text = "{name}?", options = {{ {listed} }} }}'


ABOUT = [choice("gender", "man", "woman"), choice("job", "none", "mayor")]
ABOUT += [choice("pet", "cat", "dog", "emu")]
CLOSING = [f'{{ name = "glad", text = "完成码是{CODE}。" }}', choice("town", "big", "tiny")]
CLOSING += ['{ name = "age", type = "number", text = "Age?", minimum = 18, maximum = 99 }']
RARE = {"gender": (0, "woman", "man"), "job": (1, "mayor", "none"), "town": (3, "tiny", "big")}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """One person each is a woman, a mayor, keeps an emu, and lives in a tiny town."""
    folder = tmp_path_factory.mktemp("withheld")
    (folder / "questionnaires").mkdir()
    (folder / "study.toml").write_text(STUDY)
    (folder / "items.csv").write_text("item,title\n" + "".join(f"i{n},T{n}\n" for n in range(8)))
    for name, questions in (("about", ABOUT), ("closing", CLOSING)):
        text = f'labels = ["No", "Yes"]\nquestions = [{", ".join(questions)}]'
        (folder / "questionnaires" / f"{name}.toml").write_text(text, "utf-8")
    data = walked(load_study(folder), PEOPLE, Respondent)
    for number, person in enumerate(data.people):
        given = {q: rare if number == who else usual for q, (who, rare, usual) in RARE.items()}
        given["pet"] = "emu" if number == 2 else ("cat", "dog")[number // 2 % 2]
        person |= {"group": given["pet"], "stratum": given["gender"]}
        person |= {"prolific_pid": f"{PID[:-2]}{number:02}", "completion_code": CODE}
        for row in data.tables["answers"]:
            if row["participant"] == person["participant"] and row["question"] in given:
                row["text"] = given[row["question"]]
    return data


@pytest.fixture
def analyse(recstudy, tmp_path):
    def run(data, *options):
        path = data.write(tmp_path / "export.csv")
        assert recstudy("analyse", path, "--out", tmp_path / "own", *options).status == 0
        return Output(tmp_path / "own")

    return run


@pytest.fixture
def share(recstudy, tmp_path):
    def run(data, *options):
        path, out = data.write(tmp_path / "export.csv"), tmp_path / "osf"
        result = recstudy("share", path, "--out", out, *options)
        assert result.status == 0, result.err
        return result.out, read_export(out), Output(out)

    return run


def test_rare_answers_are_withheld_or_named_and_no_test_changes(data, share, analyse):
    said, export, shared = share(data)
    answers = export.answers.pivot(index="participant", columns="question", values="text")
    assert answers["gender"].value_counts().to_dict() == {"man": PEOPLE - 1 - 5, "": 5}
    assert not {"woman", "emu"} & set(export.participants[["stratum", "group"]].to_numpy().ravel())
    assert "emu" not in set(answers["pet"]) and len(answers) == PEOPLE - 1
    assert "tiny" not in set(answers["town"]), "It is asked at the end, as demographics often are."
    for named in (
        "`gender`: woman (1). So 5",
        "`town`: tiny (1). So 5",
        "`pet`: emu (1). They are in neither",
        "`job`: mayor (1). They are in the shared folder",
        "consider --drop age",
    ):
        assert named in said
    assert "Rare answers to these questions" in (shared.folder / "README.md").read_text("utf-8")
    own = analyse(data)
    for table in ("hypotheses", "flow", "attrition"):
        pd.testing.assert_frame_equal(shared.table(table), own.table(table))

    # No folder was named, so the code is known only from the participants' rows.
    description = export.description
    assert description.wording["questions.glad.text"] == "完成码是REMOVED。"
    assert CODE not in description.to_json() + shared.everything()


def test_the_number_of_a_slope_can_be_dropped_at_the_cost_of_its_test(data, share):
    said, export, shared = share(data, "--drop", "age")
    assert "The analysis uses `age`" in said and "age" not in set(export.answers["question"])
    assert "values_older" not in shared.names() and "values_longer" in shared.names()


def test_rare_answers_are_kept_on_request_and_still_named(data, share):
    said, export, _ = share(data, "--with-rare-answers")
    assert {"woman", "emu"} <= set(export.answers["text"])
    assert "`gender`: woman (1). They are in the shared folder" in said


def test_those_who_withdrew_or_were_erased_count_where_they_stopped(data, share, analyse, tmp_path):
    data = Data(data.descriptions, json.loads(json.dumps(data.tables)))
    short, long = ([p for p in data.people[4:] if p["cell"] == size] for size in "sl")
    for person in (*long[:5], short[0]):
        person |= {"status": "active", "screen": "survey", "finished_at": None}
    withdrawn, erased = [*long[:4], *short[:2]], [long[4], short[2]]
    (tmp_path / "withdrawn.txt").write_text("\n".join(p["prolific_pid"] for p in withdrawn))
    gone = {person["participant"] for person in erased}
    for name in data.tables.keys() - {"participants"}:
        data.tables[name] = [row for row in data.tables[name] if row["participant"] not in gone]
    for person in erased:
        person |= dict.fromkeys(("prolific_pid", "group", "stratum", "arrived_at", "consented_at"))
        person |= {"status": "erased", "finished_at": person["last_seen_at"]}

    options = "--leave-out", tmp_path / "withdrawn.txt"
    own, (_, export, shared) = analyse(data, *options), share(data, *options)
    counts = own.table("flow", "step")["excluded"]
    assert counts[counts > 0].to_dict() == {
        "incomplete": 6,
        "erased": 1,
        "left_out": 1,
        "outside_groups": 1,
    }
    attrition = own.table("attrition", "size")
    assert attrition["unfinished"].to_dict() == {"s": 1, "l": 5, "all": 6}
    assert attrition["assigned"][["s", "l"]].sum() == PEOPLE
    for table in ("flow", "dropout_screens", "attrition", "attrition_test", "hypotheses"):
        pd.testing.assert_frame_equal(shared.table(table), own.table(table))

    assert own.table("answers")["participant"].nunique() == PEOPLE - 8
    assert all(own.everything().count(person["participant"]) == 1 for person in withdrawn)
    people = export.participants
    counted = people[~people["participant"].isin(export.events["participant"])]
    assert len(counted) == 9 and not counted[["group", "stratum", "consented_at"]].any(axis=None)
    assert len(Sample(export).included) == PEOPLE - 9


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        (f"我的编号是{PID[:-2]}07谢谢", "我的编号是REMOVED谢谢"),
        (f"รหัส{CODE.lower()}ค่ะ", "รหัสREMOVEDค่ะ"),
        ("コードはＣ１Ｑ７ＺＫ４Ｍです", "コードはREMOVEDです"),
        (f"myid{PID[:-2]}07@email.prolific.com.", "myidREMOVED."),
        ("我是anna。Anna Lee, from Savannah", "我是REMOVED。REMOVED, from Savannah"),
    ],
)
def test_an_id_is_found_in_any_script(data, typed, left):
    assert Secrets(data.export(), ["anna", "Anna Lee"]).remove_from(typed) == left
