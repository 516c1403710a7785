"""What R's reference does not cover, against statsmodels' formulas and simulation."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from recommender_core.analysis.report import apa
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import AdjustedMeans, anova, robust_anova
from recommender_core.analysis.statistics.clustered_regression import regress
from recommender_core.analysis.statistics.cr2 import Sandwich
from recommender_core.analysis.statistics.design_matrix import LinearModel
from recommender_core.analysis.statistics.effect_sizes import (
    cramers_v,
    d_interval,
    partial_eta_squared,
)
from recommender_core.analysis.statistics.hypotheses.estimates import CellMeans
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.scales import cronbach_alpha
from recommender_core.papers.anchoring.slopes import personal_slopes, pooled_slope
from tests.support.null_studies import ancova, rejection_rates

LEVELS = {"a": ("a1", "a2"), "b": ("b1", "b2", "b3"), "g": ("g1", "g2")}
TERMS = [("a",), ("b",), ("g",), ("x",), ("a", "b"), ("a", "g"), ("b", "g")]
FORMULA = "y ~ (a + b + g)**2 + x"


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(levels, 150) for name, levels in LEVELS.items()})
    frame["x"] = rng.normal(size=150)
    frame["y"] = frame["x"] + (frame["a"] == "a2") * (frame["g"] == "g1") + rng.normal(size=150)
    frame.loc[:4, "x"] = np.nan
    return frame


@pytest.fixture
def panel():
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(120), rng.integers(4, 14, 120))
    predicted, shown = rng.normal(3, 1, (2, len(person)))
    rating = rng.normal(0, 0.7, 120)[person] + 0.6 * predicted + 0.3 * shown
    columns = {"person": person, "participant": person, "predicted": predicted, "shown": shown}
    return pd.DataFrame(
        columns
        | {"display": "d", "condition": "high_artificial", "rating": rng.normal(rating, 0.5)}
    )


def test_three_levels_and_missing_covariates(people):
    expected = anova_lm(smf.ols(FORMULA, people).fit(), typ=2).rename({"Residual": "residual"})
    found = anova(people, "y", TERMS, LEVELS).set_index("term").loc[expected.index]
    np.testing.assert_allclose(found, expected)


def test_an_empty_cell_costs_only_what_needs_it(people):
    people = people[(people["a"] == "a1") | (people["g"] == "g1")]
    table = anova(people, "y", TERMS, LEVELS).set_index("term")
    assert table.index[table["p"].isna()].tolist() == ["a:g", "residual"]
    means = AdjustedMeans(people, "y", TERMS, LEVELS)
    assert means.difference({"a": "a2", "g": "g1"}, {"a": "a1", "g": "g1"})["p"] < 0.05
    with pytest.raises(NotEstimable, match="empty"):
        means.difference({"a": "a2", "g": "g2"}, {"a": "a1", "g": "g2"})


def test_an_effect_within_a_group_is_the_coefficient_under_sum_coding(people):
    fit = smf.ols("y ~ (a + C(b, Sum) + C(g, Treatment('g2')))**2 + x", people).fit()
    means = AdjustedMeans(people, "y", TERMS, LEVELS)
    found = means.difference({"a": "a2", "g": "g2"}, {"a": "a1", "g": "g2"})
    expected = fit.params["a[T.a2]"], fit.pvalues["a[T.a2]"], fit.params["a[T.a2]"] / fit.scale**0.5
    assert (found["difference"], found["p"], found["d"]) == approx(expected)


def test_clustered_tests_and_intervals(panel):
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": panel["person"]}, "use_t": True}
    fit = smf.ols("rating ~ shown", panel).fit(**clustered)
    found = regress(panel, "rating", [("shown",)], {}).coefficients
    expected = np.column_stack([fit.params, fit.bse, fit.conf_int(), fit.pvalues])
    np.testing.assert_allclose(found[["estimate", "se", "ci_low", "ci_high", "p"]], expected)


def test_random_effects_with_unequal_row_counts_are_near_reml(panel):
    fit = smf.mixedlm("rating ~ predicted + shown", panel, groups="person").fit()
    found = regress(panel, "rating", [("predicted",), ("shown",)], {}, "random")
    assert found.coefficients["estimate"].tolist() == approx(fit.fe_params.tolist(), abs=0.002)
    assert found.variances == approx((fit.cov_re.iloc[0, 0], fit.scale), rel=0.1)


def test_slopes(panel):
    within = smf.ols("rating ~ predicted + shown + C(person)", panel).fit()
    assert pooled_slope(panel)["slope"] == approx(within.params["shown"])
    own = smf.ols("rating ~ predicted + shown", panel[panel["person"] == 7]).fit()
    found = personal_slopes(panel).set_index("participant").loc[7]
    assert (found["slope"], found["se"]) == approx((own.params["shown"], own.bse["shown"]))
    accurate = panel.assign(shown=panel["predicted"])
    assert personal_slopes(accurate)["slope"].isna().all()
    with pytest.raises(NotEstimable):
        pooled_slope(accurate)


def test_rare_and_constant_controls_are_named(panel):
    answer = np.select([panel["person"] == 0, panel["person"] < 5], ["one", "few"], "many")
    terms = [("shown",), ("answer",), ("age",)]
    levels = {"answer": ("many", "few", "one")}
    fit = regress(panel.assign(answer=answer, age=30), "rating", terms, levels)
    assert (fit.aliased, fit.lone) == (["age"], ["answer[one]"])
    assert fit.rare == ["answer[few]", "answer[one]"]


def test_intervals_cover_the_truth():
    rng, n, hits = np.random.default_rng(2), 20, []
    for _ in range(200):
        a, b = rng.normal(0.8, 1, n), rng.normal(0, 1, n)
        low, high = d_interval(stats.ttest_1samp(a, 0).statistic, n - 1, n**-0.5)
        _, eta_low, eta_high = partial_eta_squared(stats.f_oneway(a, b).statistic, 1, 2 * n - 2)
        items = pd.DataFrame(b[:, None] + rng.normal(size=(n, 4)))
        _, alpha_low, alpha_high = cronbach_alpha(items)
        hits.append(
            (low < 0.8 < high, eta_low < 0.16 / 1.16 < eta_high, alpha_low < 0.8 < alpha_high)
        )
    assert np.mean(hits, axis=0) == approx([0.95] * 3, abs=0.04)


@pytest.mark.parametrize("df", [1, 3, 40, 8000])
@pytest.mark.parametrize("t", [-60, 0, 1e-9, 2, 45, 400])
def test_intervals_exist_far_out(t, df):
    low, high = d_interval(t, df, 1)
    assert low < t < high
    for _, low, high in (partial_eta_squared(t**2, 1, df), cramers_v(t**2, 3, 200_000)):
        assert 0 <= low <= high <= 1


def test_holm_leaves_out_missing_tests():
    p = pd.Series([0.04, np.nan, 0.01, 0.03, 0.9])
    assert holm(p).dropna().tolist() == approx(multipletests(p.dropna(), method="holm")[1].tolist())


def test_someone_alone_in_a_group_gets_no_robust_test(people):
    people["g"] = ["g1"] * 149 + ["g2"]
    table = robust_anova(LinearModel(people, "y", [("a",), ("g",)], LEVELS))
    assert table["p_robust"].isna().tolist() == [False, True]


def test_the_robust_ancova_keeps_its_level_where_the_classical_does_not():
    rates = rejection_rates(ancova, 150).loc[["gender", "recommender:gender"]].mean()
    assert rates["classical"] > 0.15 and rates["robust"] < 0.08


def test_apa_numbers():
    assert [apa.p_value(p) for p in (0.04998, 0.0502)] == ["p = .0499", "p = .050"]
    assert [apa.p_value(p) for p in (0.0009, 0.0104, 1)] == ["p < .001", "p = .010", "p > .999"]
    assert [apa.bounded(v) for v in (-0.5, -0.001, 1, -10.5)] == ["−.50", ".00", "1.00", "−10.50"]


@pytest.mark.parametrize("seed", range(10))
def test_rounding_does_not_decide_whether_items_add_variance(seed):
    """If nobody shares an item, its variance equals that by person and item, up to rounding."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(20), 4)
    design = np.column_stack([np.ones(80), rng.normal(size=80)])
    residuals, stratum, slope = rng.normal(size=80), np.zeros(20, int), np.array([0.0, 1.0])
    by_person = Sandwich(design, residuals, person, stratum).variance(slope)
    assert (
        Sandwich(design, residuals, person, stratum, rng.permutation(80)).variance(slope)
        == by_person
    )


def test_rounding_does_not_decide_the_df_of_cells_whose_answers_are_all_alike():
    cell = np.repeat([0, 1], 20)
    rounding = 1e-13 * np.random.default_rng(0).normal(size=40) * (1 + 9 * cell)
    sandwich = Sandwich(np.eye(2)[cell], rounding, np.arange(40), cell)
    fit = SimpleNamespace(
        sandwich=sandwich, gradients=np.eye(2), means=np.ones(2), added_variance=np.full(2, 0.01)
    )
    assert CellMeans.estimate(fit, np.array([1.0, -1.0])).df == 39
