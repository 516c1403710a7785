import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols

from recommender_core.papers.anchoring.adjusting.adjustments import Adjuster
from recommender_core.papers.anchoring.jester import read_ratings
from recommender_core.rating.adjustment import Variant, inverted
from tests.support import anchored_ratings as simulation

SCALE = (1, 5)


def planted(alphas, noise=0.3, count=25, seed=0, model_error=0.0):
    """One person per slope."""
    rng, size = np.random.default_rng(seed), len(alphas) * count
    expected, shown = rng.uniform(2.5, 3.5, size), rng.uniform(2, 4, size)
    truth = expected + rng.normal(0, noise, size)
    columns = {
        "participant": np.repeat(np.arange(len(alphas)), count),
        "predicted": expected + model_error,
        "shown": shown,
        "truth": truth,
        "rating": truth + np.repeat(alphas, count) * (shown - truth) + rng.normal(0, noise, size),
    }
    return pd.DataFrame(columns).assign(display="stars", condition="high_artificial")


def test_the_papers_rule_undoes_a_pull_and_skips_slopes_outside_its_range():
    submitted, shown = np.full(6, 3.7), np.full(6, 5.0)  # 3, pulled 35% of the way to 5.
    adjusted = inverted(submitted, shown, [0.35, 0, -0.1, 1, 1.4, np.nan])
    np.testing.assert_allclose(adjusted, [3, 3.7, 3.7, 3.7, 3.7, 3.7])


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        (Variant(), [1.8, 4.4, 3.2, 1]),
        (Variant(tolerance=0.4), [1.8, 4.4, 3, 1]),
        (Variant(round_to=0.5), [2, 4.5, 3, 1]),
        (Variant(round_to=2), [1, 5, 3, 1]),
        (Variant(direction="up"), [2.5, 4.4, 3.2, 1.5]),
        (Variant(direction="down"), [1.8, 4, 3, 1]),
    ],
)
def test_variants(variant, expected):
    submitted, shown = np.array([2.5, 4, 3, 1.5]), np.array([3.9, 3.2, 2.6, 4.5])
    adjusted = variant.apply(inverted(submitted, shown, 1 / 3), submitted, shown, SCALE)
    np.testing.assert_allclose(adjusted, expected)


def test_slopes_match_the_regressions_written_out():
    rows = planted([0.2, 0.5, 0.3, 0.4, 0.1])
    adjuster = Adjuster.fit(rows, SCALE)
    own = ols("rating ~ shown + predicted", rows[rows["participant"] == 1]).fit()
    expected = [own.params["shown"], own.bse["shown"], own.pvalues["shown"]]
    assert adjuster.slopes.loc[1, ["slope", "se", "p"]].tolist() == pytest.approx(expected)
    everyone = ols("rating ~ shown + predicted + C(participant)", rows).fit()
    assert adjuster.alpha == pytest.approx(everyone.params["shown"])


def test_only_a_significant_slope_inside_the_range_is_used():
    rows = planted([0.5, 0, -0.5, 1.3, 0.5, 0.5, 0.5], noise=0.1)
    rows.loc[rows["participant"] == 4, "rating"] = 1.0
    rows.loc[rows["participant"] == 5, "condition"] = "accurate"
    rows = rows.iloc[:-22]
    adjuster = Adjuster.fit(rows, SCALE)
    assert adjuster.slopes["status"].tolist() == [
        *("used", "not significant", "below 0", "1 or above", "not significant"),
        *("cannot be estimated", "cannot be estimated"),
    ]
    changed = adjuster.ratings(Variant())["per_user"] != rows["rating"]
    assert set(rows["participant"][changed]) == {0}


def test_shrunken_slopes_follow_the_display_and_beat_the_raw_ones():
    alphas = np.random.default_rng(1).normal(np.repeat([0.15, 0.5], 300), 0.1)
    rows = planted(alphas)
    rows.loc[rows["participant"] < 300, "display"] = "thumb"
    adjuster = Adjuster.fit(rows, SCALE)
    assert adjuster.by_display["thumb"].alpha == pytest.approx(0.15, abs=0.04)
    assert adjuster.sd_between == pytest.approx(0.1, abs=0.03)
    errors = adjuster.slopes[["slope", "shrunken_slope"]].sub(alphas, axis=0).pow(2).mean()
    assert errors["shrunken_slope"] < 0.6 * errors["slope"]


def test_recentring_does_not_import_the_error_of_a_poor_model():
    rows = planted([0.4] * 60, model_error=1.0)
    adjusted = Adjuster.fit(rows, SCALE).ratings(Variant())["recentred"]
    assert adjusted.mean() == pytest.approx(rows["truth"].mean(), abs=0.03)


@pytest.fixture(scope="module")
def jester_truth(shared_data):
    matrix = read_ratings([shared_data / "jester/jester-5k.csv"])
    return simulation.predictions(matrix, np.random.default_rng(7))


@pytest.mark.parametrize("step", [0, 0.5])
def test_in_the_simulation_recentring_gains_a_tenth_and_the_papers_rule_loses(jester_truth, step):
    errors = simulation.errors(
        simulation.anchor(jester_truth, np.random.default_rng(8), 0.35, 1, step)
    )
    assert errors["recentred"] <= 0.9 * errors["biased"]
    assert errors["global"] > errors["biased"]


def test_in_the_simulation_without_anchoring_it_does_no_harm(jester_truth):
    errors = simulation.errors(simulation.anchor(jester_truth, np.random.default_rng(8), 0, 0, 0))
    assert errors["recentred"] <= errors["biased"]
