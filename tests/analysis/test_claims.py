"""A report says no more than its tests show, and says it in words."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.stats.anova import anova_lm

from recommender_core.study import load_study
from tests.analysis.edited_study import edited_study
from tests.analysis.exports import Data, report_of
from tests.support.studies import copy_study, edit_toml


def test_a_t_tests_sentence_follows_holms_p(joke_report):
    table = pd.concat(joke_report.table(f"t_tests_{k}") for k in ("artificial", "perturbed"))
    assert ((table["p"] < 0.05) & (table["p_holm"] > 0.05)).any()
    claimed = ["was significantly" in s for s in joke_report.sentences("(one-tailed)")]
    assert claimed == (table["p_holm"] < 0.05).tolist()


@pytest.mark.parametrize("name", ["course_report", "joke_report"])
def test_no_sentence_calls_significant_what_its_own_figures_do_not(request, name):
    sentences = request.getfixturevalue(name).sentences(", robust ")
    assert len(sentences) > 10
    for sentence in sentences:
        p = re.search(r"Holm-corrected p . (\.\d+)", sentence)
        p = p or re.search(r"robust [tF].*? p . (\.\d+)", sentence)
        verdict = re.search(r"was (not )?significant", sentence)
        assert bool(verdict[1]) == (float(p[1]) >= 0.05), sentence


def test_a_subgroups_sentence_has_a_caveat_unless_the_interaction_holds(analyse, courses):
    effect = {"outcome": "quality", "d": -2, "where": {"recommender": "debiased", "gender": "male"}}
    output = analyse(Data.simulated(courses, 100, effects=[effect]))
    for outcome, interacts in (("quality", True), ("satisfaction", False)):
        p = output.table(f"ancova_{outcome}", "term").loc["recommender:gender", "p"]
        assert (p < 0.05) == interacts
        caveats = ["does not show that" in s for s in output.sentences(f"ale group, {outcome} was")]
        assert caveats == [not interacts] * 2
    (main,) = output.sentences("The effect of recommender on quality")
    assert "an average, as the effect depended on gender" in main


def test_the_baselines_coefficient_is_not_worded_as_a_main_effect(joke_report):
    table = joke_report.table("regression_artificial", "term")["estimate"]
    alone = joke_report.sentences("With the precise numeric display alone, the rating")
    assert f"{table['high']:.2f} points higher" in alone[0]
    average = table["high"] + table.filter(like=":high").sum() / 7
    assert f"{average:.2f} points" in joke_report.sentences("Averaged over the displays")[0]
    assert "high anchor, with the precise numeric display" in joke_report.text


def test_answers_given_after_the_treatment_are_named_and_left_out_beside(
    joke_report, course_report
):
    late = ["perceived_accuracy", "perceived_usefulness", "numeracy"]
    assert "perceived usefulness and numeracy, asked after the treatment" in joke_report.text
    for name in ("artificial_high", "artificial", "perturbed", "perturbed_2x2"):
        paper = joke_report.table(f"regression_{name}")["term"].tolist()
        plain = joke_report.table(f"unadjusted_regression_{name}")["term"].tolist()
        assert plain + late == paper
    assert "sexism, asked after the treatment" in course_report.text
    assert "sexism" not in set(course_report.table("unadjusted_ancova_quality")["term"])


def test_unequal_variances_are_pointed_out(analyse, course_data, course_report):
    data = course_data.only()
    men = {person["participant"] for person in data.people if person["group"] == "male"}
    rng = np.random.default_rng(0)
    given = {p["participant"]: rng.normal() for p in data.people}
    for row in (row for row in data.tables["answers"] if row["questionnaire"] == "quality"):
        row["value"] = 4 + given[row["participant"]] * (1.5 if row["participant"] in men else 0.4)
    warning = r'class="warning">[^<]*The variance of quality differs by gender'
    assert re.search(warning, analyse(data).html)
    assert not re.search(warning, course_report.html)


def test_lopsided_anchors_are_pointed_out(analyse, joke_data, joke_report):
    data = joke_data.only(lambda person: person["display"] == "binary")
    for number, row in enumerate(data.tables["ratings"]):
        if row["shown"] is None:
            row["rating"] = 3.5 if number % 5 < 3 else 4.0
    output = analyse(data)
    assert re.search(r'class="warning">[^<]*lopsided around the mean rating of 3.70', output.html)
    assert all("lopsided" in s for s in output.sentences("higher beside no prediction"))
    assert "lopsided" not in joke_report.text


@pytest.mark.parametrize(
    ("changes", "named", "unnamed"),
    [
        (
            {"recommenders.debiased.debias.centre": "population"},
            "Its centre is the population",
            "midpoint",
        ),
        (
            {"recommenders.debiased.debias": {"method": "projection"}},
            "de-biased by projection",
            "Its centre",
        ),
    ],
)
def test_the_debiasing_is_named(analyse, course_report, tmp_path, changes, named, unnamed):
    assert "by deconfounding" in course_report.text and "is the midpoint" in course_report.text
    folder = copy_study("courses", tmp_path / "courses")
    edit_toml(folder / "study.toml", changes)
    text = analyse(Data.simulated(load_study(folder), 0)).text
    assert named in text and unnamed not in text


def test_accuracy_is_compared_between_arms(course_report):
    people = course_report.table("participants").query("included == 1")
    fit = smf.ols("top_hits ~ (recommender + intervention + gender)**2", people).fit()
    found = course_report.table("accuracy_anova", "term").loc["recommender", "p"]
    assert found == approx(anova_lm(fit, typ=2).loc["recommender", "PR(>F)"])
    assert course_report.sentences("The effect of recommender on the accuracy score")


@pytest.mark.parametrize("name", ["course_report", "joke_report"])
def test_readers_meet_no_identifier_or_gap(request, name):
    output = request.getfixturevalue(name)
    results = output.text[: output.text.index("tables/codebook.csv")]
    results = re.sub(r"\((tables|figures)/\w+\)|doi:\S+", "", results)
    assert not re.findall(r"\w+_\w+|\w\[\w+\]|\w:\w", results)
    assert "{expected}" not in output.everything()
    wording = output.table("codebook_questions")["wording"]
    assert wording.str.contains(r"please select \d here").any()
    assert re.search(r"People who arrived\s+In this analysis.*?\d+\s+yes", results, re.S)


def test_the_report_says_which_answers_are_reversed_and_which_are_not(tmp_path):
    edits = [
        ('"Again?"', '"Again?", reverse = true'),
        ('outcome = "after.mood"', 'outcome = "again", covariates = "before.m2"'),
    ]
    report = report_of(
        Data.simulated(edited_study(tmp_path / "study", *edits), 20), tmp_path / "out"
    )
    assert "again is reverse-keyed, so a higher value means a lower answer." in report.text
    assert "before.m2 is taken as given: its reverse key is for the score" in report.text
    assert "Questions answered with a number, with again reverse-keyed" in report.text
    assert "Extra: 1 question, with again reverse-keyed." in report.text
