"""R's reference inputs, dressed as exports, give R's results through the whole command."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from recommender_core.analysis.main_tests import main_tests
from recommender_core.experiment.description import Description
from recommender_core.papers.anchoring.paper import report_anchoring
from recommender_core.papers.debiasing.results.effects import report_effects
from recommender_core.study import load_study
from tests.analysis.exports import Data, section_of
from tests.support.studies import copy_study, edit_toml

REFERENCE = Path(__file__).with_name("reference")
R = json.loads((REFERENCE / "statistics.json").read_text())
ROBUST = json.loads((REFERENCE / "robust.json").read_text())
F_TEST = ["F_robust", "df_error_robust", "p_robust"]
CLOSE = {"rel": 1e-6, "abs": 0}


def person(study, code, **known):
    fixed = {"study": study.name, "session": "s", "session_kind": "simulated", "mode": "experiment"}
    return fixed | {"participant": f"p{code}", "status": "completed", "cell": "x"} | known


def answer(code, question, value):
    kind = "text" if isinstance(value, str) else "value"
    questionnaire = "about_you" if question in ("gender", "age") else question.split("_")[0]
    asked = {"questionnaire": questionnaire, "question": question}
    return {"participant": f"p{code}", **asked, kind: value}


@pytest.fixture
def ancova_data(courses):
    people, answers = [], []
    for code, row in pd.read_csv(REFERENCE / "ancova_input.csv").iterrows():
        cell = {"recommender": row.recommender, "intervention": row.intervention}
        people.append(person(courses, code, group=row.gender, **cell))
        answers += [answer(code, f"quality_{n}", row[f"q{n}"]) for n in range(1, 7)]
        for n in range(1, 9):
            given = 8 - row.sexism if n in (1, 3, 4, 5, 8) else row.sexism
            answers.append(answer(code, f"sexism_{n}", given))
    return Data([Description.of(courses)], {"participants": people, "answers": answers})


@pytest.fixture
def anchoring_data(tmp_path):
    folder = copy_study("jokes", tmp_path / "jokes")
    edit_toml(folder / "study.toml", {"analysis.covariates": ["gender", "age", "numeracy"]})
    study, panel = load_study(folder), pd.read_csv(REFERENCE / "anchoring_input.csv")
    people, answers = [], []
    for row in panel.drop_duplicates("participant").itertuples():
        people.append(person(study, row.participant, display=row.display))
        given = {"gender": "female" if row.female else "male", "age": row.age}
        given |= {f"numeracy_{n}": row.numeracy / 4 for n in range(1, 5)}
        answers += [answer(row.participant, *entry) for entry in given.items()]
    ratings = panel.assign(
        participant="p" + panel["participant"].astype(str),
        condition=panel["high"].map({1: "high_artificial", 0: "low_artificial"}),
        item_mean=panel["funniness"],
    ).to_dict("records")
    tables = {"participants": people, "answers": answers, "ratings": ratings}
    return Data([Description.of(study)], tables)


def assert_rows_match(table, expected, columns):
    assert len(table) == len(expected)
    for row in expected:
        for column in (column for column in columns if column in row):
            found = table.loc[row["term"].replace("Residuals", "residual"), column]
            assert found == approx(row[column], **CLOSE), (row["term"], column)


def test_ancova_and_alpha(analyse, ancova_data):
    output = analyse(ancova_data)
    table = output.table("ancova_quality", "term")
    assert_rows_match(table, R["ancova"], ["sum_sq", "df", "F", "p"])
    alpha = output.table("scales", "scale").loc["quality", "alpha"]
    assert alpha == approx(R["cronbach_alpha"], **CLOSE)
    assert (
        "gender on perceived quality was significant, F(1, 754) = 11.12, p < .001, ηp² = .015"
        in output.text
    )
    assert (
        "recommender on perceived quality was not significant, F(1, 754) = 3.57, p = .059"
        in output.text
    )
    p = main_tests(ancova_data.export())
    for row in (row for row in R["ancova"] if row["term"] not in ("sexism", "Residuals")):
        assert p[f"quality: {row['term'].replace(':', ' × ')}"] == approx(row["p"], **CLOSE)


def our_name(term):
    renamed = {"(Intercept)": "intercept", "funniness": "item_mean", "female": "gender[male]"}
    return renamed.get(term) or re.sub(r"display(\w+)", r"display[\1]", term)


def test_anchoring(analyse, anchoring_data):
    output = analyse(anchoring_data)
    tests = output.table("t_tests_artificial").query("condition == 'high_artificial'")
    tests = tests.query("against == 'low_artificial'").set_index("display")
    assert_rows_match(tests, R["high_vs_low_paired"], ["t", "df", "p", "d_z"])
    gap = output.table("anova_gap_artificial", "term")
    assert_rows_match(gap, R["gap_by_display_anova"], ["sum_sq", "df", "F", "p"])

    table = output.table("regression_artificial", "term")
    # R's baseline is male, and the study's is female.
    for column in ("estimate", "estimate_random"):
        table.loc["intercept", column] += table.loc["gender[male]", column]
        table.loc["gender[male]", column] *= -1
    pooled = [row | {"term": our_name(row["term"])} for row in R["ols_clustered_hc1"]]
    assert_rows_match(table, pooled, ["estimate"])
    assert_rows_match(table.drop("intercept"), pooled[1:], ["se"])
    random = [
        {"term": our_name(row["term"]), "estimate_random": row["estimate"]}
        for row in R["random_effects_swamy_arora"]
    ]
    assert_rows_match(table, random, ["estimate_random"])

    p = main_tests(anchoring_data.export())
    assert p["artificial: gap by display"] == approx(R["gap_by_display_anova"][0]["p"], **CLOSE)
    for row in R["high_vs_low_paired"]:
        assert p[f"artificial: high > low, {row['term']}"] == approx(row["p"], **CLOSE)


def assert_row_matches(row, expected):
    assert row[list(expected)].to_dict() == approx(expected, **CLOSE)


def test_robust_ancova_of_20_men_and_147_women(ancova_data, tmp_path):
    men, women = ([p for p in ancova_data.people if p["group"] == g] for g in ("male", "female"))
    codes = {p["participant"] for p in men[:20] + women[:147]}
    data = ancova_data.only(lambda person: person["participant"] in codes)
    output = section_of(data, report_effects, tmp_path, figures="built")
    for name in ("ancova", "unadjusted_ancova"):
        table = output.table(f"{name}_quality", "term").drop("residual")
        assert_rows_match(table, ROBUST[name], F_TEST)
    among_men = output.table("contrasts_quality", "within").loc["male"]
    assert_row_matches(
        among_men.rename({"difference": "estimate"}), ROBUST["recommender_among_men"]
    )
    checks = output.table("assumptions_ancova_quality", "variable")
    assert_row_matches(checks.loc["gender"], ROBUST["equal_variances_by_gender"])
    slopes = checks.loc["sexism"].rename(lambda column: f"{column}_robust")
    assert_row_matches(slopes, ROBUST["equal_slopes"])


def test_robust_regressions_of_65_people(anchoring_data, tmp_path):
    codes = {f"p{code}" for code in ROBUST["participants"]}
    data = anchoring_data.only(lambda person: person["participant"] in codes)
    for code in (code for code in ROBUST["participants"] if code % 3 == 0):
        ratings = data.tables["ratings"]
        ratings.remove(next(row for row in ratings if row["participant"] == f"p{code}"))
    output = section_of(data, report_anchoring, tmp_path / "out", figures="built")
    for name in ("regression", "unadjusted_regression"):
        table = output.table(f"{name}_artificial", "term").drop("intercept")
        expected = [row | {"term": our_name(row["term"])} for row in ROBUST[name]]
        assert_rows_match(table, expected, ["se_robust", "df_robust", "p_robust", "p_robust_holm"])
    overall = output.table("regression_artificial_overall", "test")
    for test in ("average", "between_displays"):
        assert_row_matches(overall.loc[test], ROBUST[test])
    slope = output.table("slopes").iloc[0].rename({"slope": "estimate"})
    assert_row_matches(slope, ROBUST["slope"])
    gap = output.table("anova_gap_artificial", "term").drop("residual")
    assert_rows_match(gap, ROBUST["gap"], F_TEST)
