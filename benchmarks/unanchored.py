"""Measure how often the hypotheses of `jokes` find anchoring in people who saw no anchor.

The ratings are real ones from Jester. The anchors are dealt afterwards, as the study deals them.
"""

import argparse

import numpy as np

from benchmarks.prediction import JESTER
from recommender_core.experiment.plan.confounders import adjusted_for_confounders
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.papers.anchoring.jester import read_ratings
from recommender_core.study import load_study
from tests.support.studies import ROOT
from tests.support.unanchored import null_study, predicted_raters, result_of

PEOPLE, RATERS = 70, 4000
CONFOUNDED = (
    Hypothesis(name="slope", outcome="anchors.rating", slope="anchors.shown"),
    Hypothesis(
        name="perturbed_rating",
        outcome="anchors.rating",
        compare={"anchor": ("high_perturbed", "low_perturbed")},
    ),
)
"""A researcher might declare these too, without a thought of the true prediction."""


def main() -> None:
    """Print each test's rate of false positives, and that of the confounded ones if unadjusted."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    plan = load_study(ROOT / "studies" / "jokes").plan
    tests = {hypothesis.name: hypothesis for hypothesis in plan.hypotheses}
    for hypothesis in CONFOUNDED:
        tests[hypothesis.name] = adjusted_for_confounders(hypothesis, plan.measures)
        tests[f"{hypothesis.name}, unadjusted"] = hypothesis
    rng = np.random.default_rng(0)
    raters = predicted_raters(read_ratings([JESTER]), RATERS, rng)
    rejections = dict.fromkeys(tests, 0)
    for _ in range(runs):
        rows = null_study(plan, raters, PEOPLE, rng)
        for name, hypothesis in tests.items():
            result = result_of(plan, hypothesis, rows)
            assert result.estimable, name
            rejections[name] += result.p < 0.05
    print(f"SIMULATED anchors: percent of {runs:,} studies of {PEOPLE} people with p < .05")
    for name, count in rejections.items():
        print(f"{name}: {100 * count / runs:.1f}")


if __name__ == "__main__":
    main()
