"""The papers' published results stand beside a study's own, but only if its design is theirs."""

import pytest
from scipy import stats

from recommender_core.papers.anchoring.paper import report_anchoring
from recommender_core.papers.debiasing.results.accuracy import report_accuracy
from recommender_core.papers.debiasing.results.effects import report_effects
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.analysis.exports import Data, section_of
from tests.support.studies import WITHOUT_HYPOTHESES, copy_study, edit_toml


def report_debiasing(document, sample):
    report_accuracy(document, sample)
    report_effects(document, sample)


def sections_of(tmp_path, name, changes):
    folder = copy_study(name, tmp_path / name)
    edit_toml(folder / "study.toml", WITHOUT_HYPOTHESES | changes)
    section = report_debiasing if name == "courses" else report_anchoring
    return section_of(Data.simulated(load_study(folder), 35), section, tmp_path / "out")


def published_tables(output):
    return {name for name in output.names() if name.startswith("published_")}


def test_each_term_stands_beside_the_papers_whatever_the_order_of_the_factors(tmp_path):
    factors = {"intervention": ["yes", "no"], "recommender": ["debiased", "biased"]}
    output = sections_of(tmp_path, "courses", {"factors": factors})
    for outcome, published in (("quality", 0.19), ("satisfaction", 1.04)):
        table = output.table(f"published_ancova_{outcome}", "term")
        assert table.loc["intervention:recommender", "F_published"] == published
        assert table["F"].equals(output.table(f"ancova_{outcome}", "term")["F"][table.index])
        # A slip in copying either column would break this.
        p = stats.f.sf(table["F_published"], 1, 754)
        assert table["p_published"].to_numpy() == pytest.approx(p, rel=0.01, abs=1e-4)
    accuracy = output.table("published_accuracy", "recommender", "intervention")
    assert accuracy.loc[("debiased", "no"), "mean_published"] == 3.62
    assert "come from the paper's 762" in output.text


def test_another_model_or_ranking_gets_no_published_values(tmp_path):
    changes = {"analysis.covariates": ["sexism", "age"], "steps.6.rerank_top": 3}
    assert not published_tables(sections_of(tmp_path, "courses", changes))


@pytest.mark.parametrize(
    ("changes", "tables", "has_anova"),
    [
        ({}, 6, True),
        ({"analysis.baseline_display": "binary"}, 0, True),
        ({"steps.4.high_range": [4, 5]}, 0, False),
    ],
)
def test_the_anchoring_papers_findings_need_its_design(tmp_path, changes, tables, has_anova):
    output = sections_of(tmp_path, "jokes", changes | {"steps.3.initial": 10})
    assert len(published_tables(output)) == tables
    assert ("F(6, 280) = 2.24" in output.text) == has_anova


@pytest.mark.parametrize(
    ("name", "changes", "cure"),
    [
        ("jokes", {"factors.display": ["binary", "numeric_precise"]}, "Compare only levels"),
        ("courses", {"factors.intervention": ["yes"]}, "Remove this hypothesis"),
    ],
)
def test_check_names_the_hypotheses_that_a_dropped_level_breaks(tmp_path, name, changes, cure):
    folder = copy_study(name, tmp_path / name)
    edit_toml(folder / "study.toml", changes)
    problems = [str(problem) for problem in inspect_study(folder)[1]]
    assert len([text for text in problems if "hypotheses." in text and cure in text]) == 2
