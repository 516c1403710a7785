"""Quick versions of benchmarks/inference.py, and the agreement of p with its interval."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from recommender_core.analysis.statistics.hypotheses.testing import run_test
from tests.analysis.statistics import studies
from tests.analysis.statistics.slope_and_omnibus_studies import OMNIBUS, SLOPES, TYPICAL
from tests.analysis.statistics.trend_studies import TRENDS

RUNS = 80
WITH_INTERVAL = studies.KINDS | {name: kind for name, kind in TYPICAL.items() if name in SLOPES}
WITH_INTERVAL |= {name: kind for name, kind in TRENDS.items() if "between, low scorers" in name}


def test_a_small_noisy_group_keeps_the_level():
    assert 0.03 <= studies.false_positives(studies.unequal, 600) <= 0.07


def test_skips_that_are_alike_in_all_cells_are_seldom_warned_of():
    assert studies.false_warnings_of_skips(studies.per_item_within, RUNS) <= 0.125


@pytest.mark.parametrize("name", WITH_INTERVAL)
def test_a_planted_effect_is_recovered_with_the_right_error(name):
    found = list(studies.results(WITH_INTERVAL[name], 30, 0.4, people=240, draws=199))
    errors = np.array([(result.estimate - truth) / result.se for result, truth in found])
    assert abs(errors.mean()) < 0.6
    assert 0.6 < errors.std() < 1.45


@pytest.mark.parametrize("name", [name for name in TYPICAL if name in OMNIBUS])
def test_an_omnibus_test_finds_the_level_that_was_raised(name):
    study = OMNIBUS[name](np.random.default_rng(0), 1500, 1.0)
    result = run_test(study.hypothesis, study.observations)
    assert result.p < 0.001
    largest = max(result.pairs, key=lambda pair: abs(pair.estimate))
    assert all("a" in levels for levels in largest.compare.values())


@pytest.mark.parametrize("expect", ["different", "greater", "less", "equivalent"])
@pytest.mark.parametrize("name", WITH_INTERVAL)
def test_the_conclusion_follows_from_the_interval(name, expect):
    """Just above p, the interval supports the hypothesis; just below p, it does not."""
    study = WITH_INTERVAL[name](np.random.default_rng(3), 60, 0.1)

    hypothesis = study.hypothesis.model_copy(update={"expect": expect, "smallest_effect": 0.4})

    @cache
    def run(alpha):
        return run_test(hypothesis, study.observations, alpha=alpha, draws=199, details=False)

    p = run(0.05).p
    assert 0 < p <= 1
    for alpha in (0.05, min(p * 0.999, 0.4), min(p * 1.001, 0.4)):
        result = run(alpha)
        if expect == "different":
            shown = result.ci_low > 0 or result.ci_high < 0
        elif expect == "equivalent":
            shown = -result.bound < result.ci_low and result.ci_high < result.bound
        else:
            wide = run(2 * alpha)  # A one-sided test inverts an interval of this level.
            shown = wide.ci_low > 0 if expect == "greater" else wide.ci_high < 0
        assert result.supported == shown


def test_the_checks_find_a_planted_order_effect_and_a_favoured_side():
    study = studies.within(np.random.default_rng(0), 300, 0.0)
    rows = study.observations.rows
    tired = replace(study.observations, rows=rows.assign(value=rows["value"] - rows["repeat"] / 2))
    (order,) = run_test(study.hypothesis, tired).checks
    assert order.ci_low < -0.5 < order.ci_high < 0
    study = studies.pick(np.random.default_rng(0), 600, 0.0)
    (side,) = run_test(study.hypothesis, study.observations).checks
    assert 0 < side.ci_low < 0.5 < side.ci_high


def test_people_who_stop_answering_do_not_pass_for_a_trend():
    study = TRENDS["Trend, skewed, low scorers leave"](np.random.default_rng(0), 4000, 0.0)
    within = run_test(study.hypothesis, study.observations)
    across = run_test(study.hypothesis, replace(study.observations, is_trend=False))
    assert within.ci_low < 0 < within.ci_high < across.ci_low
    assert within.n < across.n and any("two rounds" in caveat for caveat in within.caveats)
