"""Measure how often the classical and the robust tests reject a true null in simulated studies."""

import argparse

import numpy as np

from recommender_core.analysis.statistics.anova import assumption_checks
from tests.support.null_studies import FACTORS, ancova, regression, rejection_rates, unequal_groups


def warning_rate(sd_of_men: float, runs: int) -> float:
    """Return the share of simulated studies whose report would warn of a failed assumption."""
    rng = np.random.default_rng(0)
    checks = (assumption_checks(unequal_groups(rng, sd_of_men), list(FACTORS)) for _ in range(runs))
    return float(np.mean([(table["p_holm"] < 0.05).any() for table in checks]))


def main() -> None:
    """Print the rates of false positives, and the rates of warnings about assumptions."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    print(f"SIMULATED: percent of {runs:,} null studies with p < .05")
    for study in (ancova, regression):
        print(study.__name__, (100 * rejection_rates(study, runs)).round(1), sep="\n")
    for sd in (0.75, 1.5):
        share = warning_rate(sd, runs // 4)
        print(f"Warnings in {runs // 4:,} studies where men have an SD of {sd}: {share:.1%}")


if __name__ == "__main__":
    main()
