"""Where there is no effect, a hypothesis is supported in no more than about 5% of studies.

A few dozen studies of one kind cannot tell 5% from 10%. So kinds that are tested alike are
pooled, and each kind draws its own studies, which makes the pooled count binomial.
"""

import math
import zlib

import numpy as np
import pytest
from scipy.stats import binom

from recommender_core.analysis.statistics.hypotheses.testing import run_test
from tests.analysis.statistics import studies
from tests.analysis.statistics.slope_and_omnibus_studies import OMNIBUS, SLOPES, false_pairs
from tests.analysis.statistics.trend_studies import OMNIBUS_OF_TRENDS, TRENDS

ALPHA = 0.05
KINDS = studies.KINDS | studies.ONE_SIDED | SLOPES | OMNIBUS | TRENDS | OMNIBUS_OF_TRENDS
FEWEST_PER_KIND = 80
FEWEST_PER_FAMILY = 400
FAMILIES = {
    "numbers": ("Number", "Greater", "Equivalent"),
    "yes or no": ("Yes or no",),
    "choices and picks": ("Single choice", "Pick"),
    "mediation": ("Through",),
    "skipped answers": ("Skipped",),
    "times": ("Time",),
    "slopes": ("Slope",),
    "rounds": ("Trend", "Rounds"),
    "omnibus tests of means": ("Means",),
    "omnibus tests of shares and slopes": ("Shares", "Lines"),
}
"""The kinds of each family are those whose names begin in this way."""
LARGE_FAMILY = 15
"""A family of so many kinds has fewer studies of each. The benchmark has each kind's rate."""


def kinds_of(family):
    return [name for name in KINDS if name.startswith(FAMILIES[family])]


def count_false_positives(name, runs):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    count = 0
    for run in range(runs):
        study = KINDS[name](rng, 60, 0.0)
        result = run_test(
            study.hypothesis, study.observations, alpha=ALPHA, seed=run, draws=199, details=False
        )
        if result.supported:
            count += 1
    return count


def test_every_kind_is_in_one_family():
    assert sorted(name for family in FAMILIES for name in kinds_of(family)) == sorted(KINDS)


@pytest.mark.parametrize("family", FAMILIES)
def test_few_null_studies_find_an_effect(family):
    names = kinds_of(family)
    is_large = len(names) >= LARGE_FAMILY
    runs = max(0 if is_large else FEWEST_PER_KIND, math.ceil(FEWEST_PER_FAMILY / len(names)))
    pooled_runs = runs * len(names)
    most_allowed = binom.isf(0.01, pooled_runs, 0.05)
    assert binom.sf(most_allowed, pooled_runs, 0.10) >= 0.9, "a true rate of 10% must be noticed"

    counts = {name: count_false_positives(name, runs) for name in names}
    assert sum(counts.values()) <= most_allowed, counts
    most_of_one_kind = binom.isf(0.01 / len(names), runs, ALPHA) if is_large else 0.125 * runs
    assert max(counts.values()) <= most_of_one_kind, counts


def test_few_studies_find_a_difference_in_a_null_pair():
    """Without Holm's correction, a fifth of them would."""
    runs = 100
    rate = false_pairs(OMNIBUS["Means, unequal, 5 levels"], runs)
    assert rate <= binom.isf(0.01, runs, ALPHA) / runs
