"""The reports of the bundled studies are complete, and agree with the stored rows."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from recommender_core.analysis import paper
from recommender_core.analysis.export.writer import COLUMNS
from recommender_core.analysis.main_tests import main_tests
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.screens.screen import Screen
from recommender_core.papers.registry import PAPERS
from recommender_core.study import load_study
from tests.analysis.exports import Data, assert_has_no_gaps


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
    assert listed == files | {"report.html", "methods.md"}
    assert all("(simulated data)" in path.read_text() for path in output.folder.glob("*/*.tex"))
    for name in output.names("figures"):
        assert {f"figures/{name}.svg", f"figures/{name}.png"} < files
    book = output.table("codebook")
    assert book["meaning"].notna().all()
    assert set(book["column"][book["source"].str.startswith("export")]) == set(COLUMNS)
    for name in output.names() - {"codebook", "codebook_questions", "codebook_measures"}:
        assert list(book["column"][book["source"] == f"{name}.csv"]) == list(output.table(name))


def test_planted_effects_are_recovered(analyse, courses, jokes):
    effect = {
        "outcome": "quality",
        "d": -1,
        "where": {"recommender": "debiased", "gender": "female"},
    }
    output = analyse(Data.simulated(courses, 300, effects=[effect]))
    within = output.table("contrasts_quality", "within")
    for group, planted in (("female", -1), ("male", 0)):
        assert within.loc[group, "d_low"] < planted < within.loc[group, "d_high"]
    assert within.loc["female", "d_high"] < -0.5
    planted = {"binary": 0, "star_only": 0.6}
    data = Data.simulated(jokes, 140, anchoring=planted, anchoring_sd=0)
    slopes = analyse(data).table("slopes")
    assert slopes.set_index("display")["slope"][list(planted)].to_dict() == approx(
        planted, abs=0.08
    )


def test_shuffled_conditions_reject_one_time_in_twenty(course_data):
    sample = Sample(course_data.export())
    rng = np.random.default_rng(0)
    p = []
    for _ in range(150):
        shuffled = {name: rng.permutation(sample.included[name]) for name in sample.between}
        people = sample.included.assign(**shuffled)
        p += paper.p_values_of_papers(sample.with_people(people), PAPERS).values()
    assert np.mean(np.array(p) < 0.05) == approx(0.05, abs=0.02)


def is_first(person):
    return person["participant"] == "s0n00001"


def test_a_rerun_leaves_nothing_stale_and_nothing_of_the_user_is_lost(
    analyse, course_data, joke_data, tmp_path
):
    out = tmp_path / "results"
    assert "ancova_quality" in analyse(course_data.only(is_first), out=out).names()
    (out / "tables" / "mine.csv").write_text("mine")
    names = analyse(joke_data.only(is_first), out=out).names()
    assert "mine" in names and "ancova_quality" not in names


@pytest.mark.parametrize("blocked", ["out", "out/tables"])
def test_a_file_in_the_way_is_named(recstudy, course_data, tmp_path, blocked):
    (tmp_path / blocked).parent.mkdir(exist_ok=True)
    (tmp_path / blocked).write_text("mine")
    result = recstudy(
        "analyse", course_data.only(is_first).write(tmp_path / "e.csv"), "--out", tmp_path / "out"
    )
    assert result.status == 1 and "--out" in result.err
    assert not list(tmp_path.rglob("report.html"))


@pytest.mark.parametrize("design", ["courses", "jokes", "side_by_side", "prices"])
def test_an_analysis_builds_no_screen(analyse, request, recstudy, tmp_path, monkeypatch, design):
    if design in ("courses", "jokes"):
        study = request.getfixturevalue(design)
    else:
        monkeypatch.chdir(tmp_path)
        (tmp_path / "studies").mkdir()
        assert recstudy("new", design, "--from", design).status == 0
        study = load_study(tmp_path / "studies" / design)
    path = Data.simulated(study, 4).write(tmp_path / "export.csv")

    def refuse(*_):
        raise AssertionError("The analysis built a screen.")

    monkeypatch.setattr(Screen, "__init__", refuse)
    assert "Its steps were: informed consent; " in analyse(path).text
