"""Measure the tests of hypotheses: agreement with R, false positives, coverage and speed."""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from statsmodels.formula.api import ols

from recommender_core.analysis.statistics.hypotheses.testing import run_test
from tests.analysis.statistics import against_r, studies
from tests.analysis.statistics import slope_and_omnibus_studies as more
from tests.analysis.statistics.trend_studies import OMNIBUS_OF_TRENDS, TRENDS


def milliseconds(call: Callable[[], object], calls: int = 30) -> float:
    """Return the mean CPU milliseconds of a call, after one call to warm up."""
    call()
    start = time.process_time()
    for _ in range(calls):
        call()
    return 1000 * (time.process_time() - start) / calls


def main() -> None:
    """Print the differences from R, and then a table with one row for each kind of study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", nargs="+", default=[""], help="how the kinds' names start")
    options = parser.parse_args()
    only = tuple(options.only)

    print("Largest relative difference from R")
    ours = against_r.our_figures()
    for name in against_r.EXPECTED:
        print(f"  {name}: {against_r.largest_relative_difference(ours, name):.0e}")

    rows = studies.between(np.random.default_rng(0), 800, 0.0).observations.rows
    baseline = milliseconds(lambda: ols("value ~ arm", rows).fit(cov_type="HC2").pvalues)
    print(f"Baseline, statsmodels' OLS with HC2 on 800 people: {baseline:.1f} ms of CPU")
    print(f"{options.runs} SIMULATED studies each: false positives | coverage | ms | × baseline")
    with_interval = studies.KINDS | more.SLOPES | TRENDS
    others = studies.ONE_SIDED | more.OMNIBUS | more.SKEWED_AND_UNEQUAL | OMNIBUS_OF_TRENDS
    for name, kind in (with_interval | others).items():
        if not name.startswith(only):
            continue
        false_rate = studies.false_positives(kind, options.runs)
        covered = f"{studies.coverage(kind, options.runs):.1%}" if name in with_interval else ""
        study = kind(np.random.default_rng(0), 800, 0.0)
        cost = milliseconds(
            partial(run_test, study.hypothesis, study.observations, draws=399, details=False)
        )
        print(
            f"| {name} | {false_rate:.1%} | {covered} | {cost:.1f} | {cost / baseline:.1f} |",
            flush=True,
        )
    for name in more.WITH_PAIRS:
        if f"Pairs of {name}".startswith(only):
            false_rate = more.false_pairs(more.OMNIBUS[name], options.runs)
            print(f"| Pairs of {name} | {false_rate:.1%} |", flush=True)
    for name, (kind, check) in studies.CHECKS.items():
        if name.startswith(only):
            print(f"| {name} | {studies.false_alarms(kind, check, options.runs):.1%} |", flush=True)
    for name, kind in studies.SKIPS.items():
        if name.startswith(only):
            false_rate = studies.false_warnings_of_skips(kind, options.runs)
            print(f"| {name} | {false_rate:.1%} |", flush=True)


if __name__ == "__main__":
    main()
