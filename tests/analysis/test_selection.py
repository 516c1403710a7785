"""Who is analysed, what the report warns of, and what stays private."""

import re

import pytest

from recommender_core.analysis.cautions import cautions, unknown_ids
from recommender_core.analysis.inclusion import is_named_in, notes_on_unmatched
from recommender_core.analysis.main_tests import main_tests
from recommender_core.analysis.report.writing import write_analysis
from recommender_core.analysis.sample import Sample
from recommender_core.papers.registry import PAPERS
from recommender_core.study import load_study
from tests.analysis.edited_study import remove_explanation
from tests.analysis.exports import Data, Output
from tests.support.commands import treating_figures
from tests.support.studies import WITHOUT_HYPOTHESES, copy_study, edit_toml


@pytest.fixture
def real(course_data):
    data = course_data.only(lambda person: person["participant"] < "s0n00041")
    for person in data.people:
        person |= {"session": "main", "session_kind": "real", "model_simulated": False}
    return data


def test_test_sessions_count_only_when_asked_for(analyse, real):
    for person, kind in zip(real.people, ("demo", "bot", "test"), strict=False):
        person |= {"session": f"{kind}1", "session_kind": kind}
    output = analyse(real)
    assert len(output.table("participants")) == 37
    of_the_model = r"model_simulated|trained on ([\d,]+ )?simulated|bot or simulated"
    assert "simulated" not in re.sub(of_the_model, "", output.everything().lower())
    output = analyse(real, "--include-tests", figures="skipped")
    assert len(output.table("participants")) == 40
    assert "Simulated data: 1 of 40" in output.text and "2 participants came from" in output.text
    assert len(analyse(real, "--session", "demo1", "--session", "bot1").table("participants")) == 2


def test_several_studies_and_unknown_sessions(analyse, recstudy, real, jokes, tmp_path):
    few = real.only(lambda person: person in real.people[:2])
    path = (few + Data.simulated(jokes, 3, seed=1)).write(tmp_path / "both.csv")
    for options, cure in (((), "--study: courses, jokes"), (("--session", "x"), "main")):
        result = recstudy("analyse", path, "--out", tmp_path / "no", *options)
        assert result.status == 1 and cure in result.err
    assert not (tmp_path / "no").exists()
    assert len(analyse(path, "--study", "jokes").table("participants")) == 3


def test_those_left_out_leave_no_data(analyse, real, tmp_path):
    first, second = [p for p in real.people if p["status"] == "completed"][:2]
    names = tmp_path / "withdrawn.txt"
    names.write_text(f"{first['prolific_pid'].upper()}\n{second['participant']}\nnobody\n")
    output = analyse(real, "--leave-out", names)
    gone = output.table("participants").query("exclusion_reason == 'left_out'").dropna(axis=1)
    assert list(gone["participant"]) == [first["participant"], second["participant"]]
    assert list(gone) == ["participant", "included", "exclusion_reason"]
    assert output.everything().count(first["participant"]) == 1
    assert "1 of the IDs to leave out are not in this export" in output.text


def test_an_id_is_left_out_in_any_case_and_strangers_are_named_in_the_terminal_alone(
    real, tmp_path
):
    data = real.only(lambda person: person in real.people[:1])
    data.people[0]["prolific_pid"] = "abc123"
    with treating_figures("skipped"):
        said = write_analysis(
            data.export(), data.export(), {"ABC123", "stranger"}, tmp_path / "out", PAPERS
        )
    output = Output(tmp_path / "out")
    assert output.table("participants")["exclusion_reason"].tolist() == ["left_out"]
    assert said[-1].endswith("match nobody: stranger") and "stranger" not in output.everything()


@pytest.mark.parametrize("name", ["courses", "jokes"])
def test_a_pilot_gets_the_common_parts_and_stays_out_of_the_experiment(
    analyse, request, tmp_path, name
):
    folder = copy_study(name, tmp_path / name)
    (folder / "model.npz").unlink()
    pilot = Data.simulated(load_study(folder), 6, seed=5)
    output = analyse(pilot)
    assert "a pilot's" in output.text and output.table("participants")["included"].sum() >= 4
    assert not [name for name in output.names() if name.startswith(("ancova", "regression"))]
    assert main_tests(pilot.export()) == {}

    experiment = request.getfixturevalue(f"{name[:-1]}_data")
    experiment = experiment.only(lambda person: person["participant"] < "s0n00031")
    for person in pilot.people:
        person["arrived_at"] = "2031-01-01T00:00:00.000Z"
    assert main_tests((experiment + pilot).export()) == main_tests(experiment.export())
    output = analyse(experiment + pilot, figures="skipped")
    assert output.table("flow", "step").loc["pilot", "excluded"] == 6
    assert "changed during collection" not in output.text


def test_a_change_during_collection(analyse, real, tmp_path):
    folder = copy_study("courses", tmp_path / "courses")
    edit_toml(
        folder / "study.toml",
        WITHOUT_HYPOTHESES | {"title": "Second", "factors.intervention": ["no"]},
    )
    remove_explanation(folder)
    later = Data.simulated(load_study(folder), 5, seed=3)
    for person in later.people:
        person |= {"arrived_at": person["arrived_at"].replace("2030", "2031")}
        person |= {"finished_at": person["arrived_at"]}
    real.people[0]["study_changed"] = True
    output = analyse(later + real)
    assert "<h1>Second</h1>" in output.html
    assert "The study changed during collection" in output.text
    assert "The model changed" not in output.text
    assert "while 1 participant took part" in output.text
    assert "yes" in set(output.table("cell_sizes")["intervention"])


@pytest.mark.parametrize(("tried", "warned"), [(0, False), (3, True), (40, False)])
def test_devserver_is_named_where_it_is_pooled_with_a_real_server(real, tried, warned):
    for number, person in enumerate(real.people):
        person |= {"devserver": number < tried, "session": "trial" if number < tried else "main"}
    said = " ".join(cautions(Sample(real.export())))
    assert ("devserver" in said) == warned
    assert ("3 participants arrived" in said and "sessions: trial." in said) == warned


def test_a_second_visit_is_pointed_out(real):
    done = [p for p in real.people if p["status"] == "completed" and not p["attention_failed"]]
    done[3]["prolific_pid"] = done[0]["prolific_pid"]
    said = " ".join(cautions(Sample(real.export())))
    assert f"under the same Prolific ID: {done[3]['participant']}." in said


@pytest.mark.parametrize(("text", "warned"), [("König", False), ("KÃ¶nig", True)])
def test_garbled_answers_are_pointed_out(real, text, warned):
    real.tables["answers"][-1]["text"] = text
    assert ("wrong encoding" in " ".join(cautions(Sample(real.export())))) == warned


def test_no_identifier_or_free_text_is_shared(analyse, tmp_path):
    folder = copy_study("courses", tmp_path / "courses")
    (folder / "questionnaires" / "remarks.toml").write_text(
        '[[questions]]\nname = "remark"\ntype = "text"\ntext.en = "Else?"\ntext.de = "Sonst?"\n'
    )
    edit_toml(folder / "study.toml", {"steps.9.ask": ["sexism", "remarks"]})
    data = Data.simulated(load_study(folder), 8)
    remarks = [row for row in data.tables["answers"] if row["question"] == "remark"]
    remarks[0]["text"] = "I live at 12 Secret Street"
    remarks[1] |= {"text": "Secret too", "question": "since_removed"}
    shared = analyse(data).everything()
    private = ("prolific_pid", "prolific_study_id", "prolific_session_id", "completion_code")
    for value in {p[column] for p in data.people for column in (*private, "arrived_at")} - {None}:
        assert value not in shared
    assert "Secret" not in shared


def test_an_id_pasted_with_the_rest_of_its_link_is_not_called_unmatched(real):
    real.people[0]["prolific_pid"] = "5f3"
    pasted = ["5f3?PROLIFIC_PID=5f3"]
    assert is_named_in(real.export(), pasted).sum() == 1
    assert notes_on_unmatched(pasted, real.export()) == unknown_ids(real.export(), pasted) == []
    assert notes_on_unmatched(["5f4"], real.export()) == [
        "1 of the IDs to leave out match nobody: 5f4"
    ]


@pytest.mark.parametrize(
    ("typed", "is_warned"), [("KÃ¶nig", True), ("sagte„hallo“", False), ("m³x", False)]
)
def test_only_a_garbled_answer_gets_the_warning_about_encodings(real, typed, is_warned):
    export = real.export()
    export.answers.loc[export.answers.index[0], "text"] = typed
    assert any("wrong encoding" in text for text in cautions(Sample(export))) == is_warned
