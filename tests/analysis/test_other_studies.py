"""Studies that differ from the bundled ones, and data too thin for a result."""

import math

import pandas as pd
import pytest

from recommender_core.analysis.main_tests import main_tests
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.files.reports.latex import latex_table
from recommender_core.study import load_study
from tests.analysis.edited_study import remove_explanation
from tests.analysis.exports import Data
from tests.analysis.planted import walked
from tests.experiment.screens.examples import RATINGS, study_with
from tests.support.studies import WITHOUT_HYPOTHESES, copy_study, edit_toml

NO_GROUPS = {
    "groups": None,
    "assignment.strata": None,
    "factors.recommender": ["biased"],
    "recommenders.debiased": None,
}
RANKING, ANCHORS = "steps.6", "steps.4"


def variant(tmp_path, name, changes, prepare=lambda folder: None, size=45):
    folder = copy_study(name, tmp_path / name)
    edit_toml(folder / "study.toml", WITHOUT_HYPOTHESES | changes)
    prepare(folder)
    return Data.simulated(load_study(folder), size)


def replace_in(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def first_of(data, count):
    return data.only(lambda person: person in data.people[:count])


def terms(output, name):
    return output.table(name).dropna(subset="p")["term"].tolist()


def test_one_arm(analyse, tmp_path):
    changes = {"factors.recommender": ["debiased"], "factors.intervention": None}
    data = variant(tmp_path, "courses", changes, remove_explanation, size=25)
    assert terms(analyse(data), "ancova_quality") == ["gender", "sexism"]
    assert list(main_tests(data.export())) == ["quality: gender", "satisfaction: gender"]


def without_variants(folder):
    path = folder / "questionnaires" / "career_beliefs.toml"
    lines = path.read_text("utf-8").splitlines()
    path.write_text("\n".join(line for line in lines if not line.startswith("variants")), "utf-8")


def test_no_groups(analyse, tmp_path):
    output = analyse(variant(tmp_path, "courses", NO_GROUPS, without_variants, size=20))
    assert terms(output, "ancova_quality") == ["intervention", "sexism"]
    assert "outside_groups" not in set(output.table("flow")["step"])


def test_nothing_to_compare(analyse, tmp_path):
    changes = NO_GROUPS | {"factors.intervention": None, f"{RANKING}.rerank_bottom": 0}

    def prepare(folder):
        without_variants(folder)
        remove_explanation(folder)

    output = analyse(variant(tmp_path, "courses", changes, prepare, size=8))
    assert "one arm and no groups" in output.text and "no ranking of both" in output.text


def test_three_levels_another_group_question_and_awkward_names(analyse, tmp_path):
    title = r"<b>50% & $\more_{x}$</b>"

    def prepare(folder):
        replace_in(folder / "questionnaires" / "about_you.toml", '"gender"', '"class"')
        replace_in(folder / "questionnaires" / "about_you.toml", '"age"', '"included"')
        replace_in(folder / "questionnaires" / "future_use.toml", "Strongly agree", "$\\\\frac$")
        for path in (folder / "texts").iterdir():
            text = path.read_text("utf-8")
            start = text.index("[interventions.yes]")
            section = text[start : text.index("\n[ranking]", start)]
            path.write_text(
                text + section.replace("interventions.yes", "interventions.long"), "utf-8"
            )

    changes = {"title": title, "groups.question": "class", "assignment.strata": ["class"]}
    changes |= {"factors.intervention.levels": ["no", "yes", "long"]}
    changes |= {"analysis.covariates": ["included"]}
    changes |= {"analysis.outcomes": ["use_again", "class"], f"{RANKING}.rerank_top": 3}
    changes |= {
        "steps.5.when.intervention": ["yes", "long"],
        "steps.5.section.long": "interventions.long",
    }
    output = analyse(variant(tmp_path, "courses", changes, prepare, size=50), figures="drawn")
    table = output.table("ancova_use_again", "term")
    assert table["df"][["intervention", "intervention:class", "included_answer"]].tolist() == [
        2,
        2,
        1,
    ]
    assert len(output.table("contrasts_use_again").dropna()) == 6
    assert "class is a choice among options" in output.text
    assert (output.table("accuracy")["chance"] == 9 / 8).all()
    assert title in output.text and "<b>" not in output.html


def test_a_custom_display_on_another_scale(analyse, tmp_path):
    def prepare(folder):
        (folder / "displays").mkdir()
        (folder / "displays" / "plain.html").write_text("<span>{{ value }}</span>")

    changes = {"factors.display": ["binary", "plain"], "analysis.baseline_display": "plain"}
    changes |= {f"{ANCHORS}.high_range": [4, 5], f"{ANCHORS}.control": 0, "analysis.covariates": []}
    changes |= {f"{ANCHORS}.high_perturbed": 0, f"{ANCHORS}.low_perturbed": 0}
    changes |= {"analysis.outcomes": ["perceived_accuracy"]}
    data = variant(tmp_path, "jokes", changes, prepare, size=16)
    output = analyse(data)
    assert "display[binary]:high" in terms(output, "regression_artificial")
    assert terms(output, "ancova_perceived_accuracy") == ["display"]
    assert len(output.table("t_tests_artificial")) == 2
    assert "it needs the displays" in output.text and "Perturbed anchors" not in output.text
    assert len(main_tests(data.export())) == 4


def test_an_export_without_sessions(analyse):
    assert "no session had been created" in analyse(Data([], {})).text


@pytest.fixture(scope="module", params=["course_data", "joke_data"])
def data_and_test_names(request):
    data = request.getfixturevalue(request.param)
    return data, list(main_tests(data.export()))


@pytest.mark.parametrize("size", [0, 1, 5])
def test_few_participants(analyse, data_and_test_names, size):
    data, names = data_and_test_names
    kept = [p for p in data.people if p["status"] == "completed"][:size]
    few = data.only(lambda person: person in kept)
    output = analyse(few, figures="drawn" if size == 1 and data.tables["ratings"] else "built")
    assert len(output.table("participants")) == size
    assert "cannot be estimated: " in output.text
    assert ("Nobody has arrived" in output.text) == (size == 0)
    p = main_tests(few.export())
    assert list(p) == names and any(map(math.isnan, p.values()))


def test_nobody_finished(analyse, jokes):
    output = analyse(Data.simulated(jokes, 8, rates={"dropout": 1}))
    assert "Nobody meets the inclusion rules" in output.text


def test_an_empty_cell(analyse, course_data):
    output = analyse(
        first_of(course_data, 50).only(lambda person: person["cell"] != "debiased/yes")
    )
    assert "No included participant is in these cells" in output.text
    assert (
        "recommender × explanation on perceived quality cannot be estimated: a cell" in output.text
    )
    assert "recommender:gender" in terms(output, "ancova_quality")


def test_an_empty_baseline_display(analyse, joke_data):
    output = analyse(
        first_of(joke_data, 30).only(lambda person: person["display"] != "numeric_precise")
    )
    assert "The displays are compared with thumbs up or down" in output.text
    assert "no included participant saw numeric precise" in output.text
    assert output.table("anova_gap_artificial")["df"][0] == 5


def test_constant_scales(analyse, course_data):
    data = first_of(course_data, 50)
    for row in data.tables["answers"]:
        if row["questionnaire"] in ("quality", "sexism") and row["question"] != "attention":
            row["value"] = 4.0
    output = analyse(data)
    assert (
        "alpha of perceived quality cannot be estimated: everyone has the same score" in output.text
    )
    assert "cannot be estimated: quality does not vary" in output.text
    assert terms(output, "ancova_quality") == []
    assert "association of awareness of sexism with satisfaction cannot be estimated" in output.text
    assert len(terms(output, "ancova_satisfaction")) == 6


def test_constant_ratings(analyse, joke_data):
    data = first_of(joke_data, 30)
    for row in data.tables["ratings"]:
        row["rating"] = 3.0
    output = analyse(data)
    assert "rating does not vary" in output.text and "the same for everyone" in output.text
    assert "fits perfectly" in output.text


def test_text_stays_text_in_latex():
    frame = pd.DataFrame({"a_b": [r"[\input{x}] 5% & $"], "t": [-1.5], "p": [1e-9]})
    latex = latex_table(frame, "#1", "x")
    assert r"{[}\textbackslash{}input\{x\}{]} 5\% \& \$ & $-$1.500 & $<$ .001 \\" in latex
    assert r"\caption{\#1}" in latex and r"a\_b" in latex


def test_an_outcome_has_its_mean_in_a_study_without_a_between_factor(analyse, tmp_path):
    steps = ['{ type = "questions", ask = ["liking"] }']
    folder = study_with(tmp_path / "study", steps, 'analysis.outcomes = ["liking"]')
    output = analyse(Data.simulated(load_study(folder), 8), out=tmp_path / "results")
    included = output.table("participants").query("included == 1")
    assert output.table("means_liking")["mean"].iloc[-1] == pytest.approx(included["liking"].mean())


def test_repeated_anchors_have_their_display_named_and_no_pooled_test(analyse, tmp_path):
    anchors = '{{ type = "anchors", name = "{}", display = "binary" }}'
    steps = [RATINGS, anchors.format("first"), anchors.format("second")]
    study = load_study(study_with(tmp_path / "study", steps, catalogue="jokes"))
    output = analyse(walked(study, 4, Respondent))
    assert set(output.table("participants")["display"]) == {"binary"}
    assert not {"slopes", "t_tests_artificial"} & output.names()
    assert "called classical here" not in output.text


def test_an_intervention_alone_announces_no_classical_tests(analyse, tmp_path):
    steps = ['{ type = "questions", ask = ["liking"], when = { intervention = "yes" } }']
    folder = study_with(tmp_path / "study", steps, 'factors.intervention = ["no", "yes"]')
    output = analyse(Data.simulated(load_study(folder), 4))
    assert "tooltips" in output.names() and "called classical here" not in output.text
