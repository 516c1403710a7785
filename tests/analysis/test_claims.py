"""A report is complete, agrees with the stored rows, and says no more than its tests show.

Drawing the reports of the bundled studies is slow, so all the tests that read them are here.
"""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.stats.anova import anova_lm

from recommender_core.analysis.export.writer import COLUMNS
from recommender_core.analysis.main_tests import main_tests
from recommender_core.papers.debiasing.results.effects import report_effects
from recommender_core.study import load_study
from tests.analysis.edited_study import edited_study
from tests.analysis.exports import Data, assert_has_no_gaps, report_of, section_of
from tests.support.studies import copy_study, edit_toml


@pytest.fixture(scope="module")
def course_report(course_data, tmp_path_factory):
    return report_of(course_data, tmp_path_factory.mktemp("courses"), figures="drawn")


@pytest.fixture(scope="module")
def joke_report(joke_data, tmp_path_factory):
    return report_of(joke_data, tmp_path_factory.mktemp("jokes"), figures="drawn")


def test_courses(course_report, courses, course_data):
    output = course_report
    people = output.table("participants", "participant")
    assert len(people) == 120

    passed = [
        p["participant"]
        for p in course_data.people
        if p["status"] == "completed"
        and p["group"] in ("female", "male")
        and p["comprehension_passed"]
        and not p["attention_failed"]
    ]
    assert people.index[people["included"] == 1].tolist() == passed
    flow = output.table("flow", "step")
    assert flow["excluded"][flow["excluded"] > 0].to_dict() == dict(
        people["exclusion_reason"].value_counts()
    )
    assert (flow["excluded"] > 0).sum() >= 5
    assert flow["remaining"].iloc[-1] == output.table("cell_sizes")["n"].iloc[-1] == len(passed)
    assigned = sum(p["cell"] is not None for p in course_data.people)
    assert output.table("attrition")["assigned"].iloc[-1] == assigned

    for code in passed[:10]:
        own = {
            t: [r for r in rows if r["participant"] == code]
            for t, rows in course_data.tables.items()
        }
        answers = [(row["question"], row["value"]) for row in own["answers"]]
        for scale in ("sexism", "quality", "satisfaction"):
            assert people.loc[code, scale] == approx(
                courses.questionnaires[scale].score_of(answers)
            )
        hits = [r["role"] == "rerank_top" and r["rank_given"] <= 5 for r in own["recommendations"]]
        assert people.loc[code, "top_hits"] == sum(hits)
        spent = sum(e["response_ms"] for e in own["events"] if e["event"] == "submitted")
        assert people.loc[code, "minutes"] == approx(spent / 60_000, abs=0.001)
    assert (output.table("accuracy")["chance"] == 2.5).all()

    p = main_tests(course_data.export())
    table = output.table("ancova_satisfaction", "term")
    assert table.loc["recommender:gender", "p"] == approx(p["satisfaction: recommender × gender"])
    figures = {
        "answers_career_beliefs",
        "answers_future_use",
        "means_quality",
        "means_satisfaction",
    }
    assert figures < output.names("figures")
    assert_complete(output)


def test_jokes(joke_report, joke_data):
    output = joke_report
    people = output.table("participants").query("included == 1")
    ratings = output.table("ratings").merge(people, on=["participant", "display"])
    assert len(ratings) == 80 * len(people)
    four = ratings[ratings["display"].str.match("numeric|graphic")]
    rows = four[four["condition"].str.endswith("perturbed")].assign(
        numeric=lambda f: 1 * f["display"].str.startswith("numeric"),
        precise=lambda f: 1 * f["display"].str.endswith("precise"),
        high=lambda f: 1 * f["condition"].str.startswith("high"),
    )
    fit = smf.ols(
        "I(rating - predicted) ~ (numeric + precise) * high + predicted + item_mean + gender + age"
        " + native_speaker + perceived_accuracy + perceived_usefulness + numeracy",
        rows,
    ).fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(rows["participant"])[0]}, use_t=True)
    found = output.table("regression_perturbed_2x2", "term").loc["numeric:high"]
    assert found["estimate"] == approx(fit.params["numeric:high"])
    p = main_tests(joke_data.export())["perturbed: numeric × high"]
    assert [found["p"], p] == approx([fit.pvalues["numeric:high"]] * 2)

    low = ratings[ratings["condition"] == "low_artificial"]
    assert f"beside low artificial anchors; {len(low):,} ratings" in output.text
    assert "high" not in set(output.table("regression_artificial_low")["term"])
    means = output.table("anchors_artificial", "condition", "display")["mean"]["low_artificial"]
    assert means.to_dict() == approx(low.groupby("display")["rating"].mean().to_dict())
    assert len(output.table("t_tests_perturbed").dropna()) == 21
    assert len(output.table("slopes_per_person").dropna()) == len(people)
    assert {"anchors_artificial", "anchors_perturbed", "slopes"} < output.names("figures")
    assert_complete(output)


def assert_complete(output):
    """Check that the report is self-contained, and each file labelled, listed and explained."""
    assert_has_no_gaps(output)
    assert not re.search(r'(src|href)="(?!data:|#)', output.html)
    assert "Simulated data" in output.text and "Simulated model" in output.text
    files = {path.relative_to(output.folder).as_posix() for path in output.folder.glob("*/*")}
    listed = set(pd.read_csv(output.folder / "contents.csv")["file"])
    assert listed == files | {"report.html", "methods.md", "results.md"}
    assert all("(simulated data)" in path.read_text() for path in output.folder.glob("*/*.tex"))
    for name in output.names("figures"):
        assert {f"figures/{name}.svg", f"figures/{name}.png"} < files
    book = output.table("codebook")
    assert book["meaning"].notna().all()
    assert set(book["column"][book["source"].str.startswith("export")]) == set(COLUMNS)
    for name in output.names() - {"codebook", "codebook_questions", "codebook_measures"}:
        assert list(book["column"][book["source"] == f"{name}.csv"]) == list(output.table(name))


def test_a_t_tests_sentence_follows_holms_p(joke_report):
    table = pd.concat(joke_report.table(f"t_tests_{k}") for k in ("artificial", "perturbed"))
    assert ((table["p"] < 0.05) & (table["p_holm"] > 0.05)).any()
    claimed = ["was significantly" in s for s in joke_report.sentences(", dz = ")]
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


def test_a_subgroups_sentence_has_a_caveat_unless_the_interaction_holds(courses, tmp_path):
    effect = {"outcome": "quality", "d": -2, "where": {"recommender": "debiased", "gender": "male"}}
    output = section_of(Data.simulated(courses, 100, effects=[effect]), report_effects, tmp_path)
    for outcome, interacts in (("quality", True), ("satisfaction", False)):
        name = courses.plan.labels.measure(outcome)
        p = output.table(f"ancova_{outcome}", "term").loc["recommender:gender", "p"]
        assert (p < 0.05) == interacts
        caveats = ["does not show that" in s for s in output.sentences(f"men, {name} was")]
        assert caveats == [not interacts] * 2
    (main,) = output.sentences("The effect of recommender on perceived quality")
    assert "an average, as the effect depended on gender" in main


def test_the_baselines_coefficient_is_not_worded_as_a_main_effect(joke_report):
    table = joke_report.table("regression_artificial", "term")["estimate"]
    alone = joke_report.sentences("With precise numbers as the display, the rating")
    assert f"{table['high']:.2f} points higher" in alone[0]
    average = table["high"] + table.filter(like=":high").sum() / 7
    assert f"{average:.2f} points" in joke_report.sentences("Averaged over the displays")[0]
    assert "high anchor, with precise numbers" in joke_report.text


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


def test_unequal_variances_are_pointed_out(course_data, course_report, tmp_path):
    data = course_data.only()
    men = {person["participant"] for person in data.people if person["group"] == "male"}
    rng = np.random.default_rng(0)
    given = {p["participant"]: rng.normal() for p in data.people}
    for row in (row for row in data.tables["answers"] if row["questionnaire"] == "quality"):
        row["value"] = 4 + given[row["participant"]] * (1.5 if row["participant"] in men else 0.4)
    warning = r'class="note">[^<]*The variance of perceived quality differs by gender'
    assert re.search(warning, section_of(data, report_effects, tmp_path, figures="built").html)
    assert not re.search(warning, course_report.html)


def test_lopsided_anchors_are_pointed_out(analyse, joke_data, joke_report):
    data = joke_data.only(lambda person: person["display"] == "binary")
    for number, row in enumerate(data.tables["ratings"]):
        if row["shown"] is None:
            row["rating"] = 3.5 if number % 5 < 3 else 4.0
    output = analyse(data)
    assert re.search(r'class="note">[^<]*lopsided around the mean rating of 3.70', output.html)
    assert all("lopsided" in s for s in output.sentences("higher beside no prediction"))
    assert "lopsided" not in joke_report.text


@pytest.mark.parametrize(
    ("changes", "named", "unnamed"),
    [
        (
            {"recommenders.debiased.debias.centre": "population"},
            "weighted by their sizes in the training data",
            "midpoint",
        ),
        (
            {"recommenders.debiased.debias": {"method": "projection"}},
            "by projection (Krause et al., 2025)",
            "replaced by",
        ),
    ],
)
def test_the_debiasing_is_named(analyse, course_report, tmp_path, changes, named, unnamed):
    assert "by deconfounding" in course_report.text and "by the midpoint" in course_report.text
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
    assert "Again is reverse-keyed, so a higher value means a lower answer." in report.text
    assert "M2 (before) is taken as given: its reverse key is for the score" in report.text
    assert "Questions answered with a number, with again reverse-keyed" in report.text
    assert "The answer on again was reversed." in report.text
