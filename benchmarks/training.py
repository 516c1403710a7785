"""Time one fit and the whole offline evaluation, beside the training recipe of Krause et al."""

import sys
import tempfile
from statistics import median

import torch

from benchmarks.measuring import DATA, RECSTUDY, cost_of, cpu_seconds, read_data_set, verdict
from benchmarks.training_baseline import baseline_fit
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.papers.debiasing.offline_evaluation.comparison import (
    compare_methods_offline,
    paired_tests,
)
from recommender_core.papers.debiasing.offline_evaluation.setup import set_up_evaluation


def command_seconds() -> float:
    """Return the CPU seconds of `recstudy evaluate`, with its start and its report."""
    files = [
        f"--{name}={DATA / 'simulated_groups' / name}.csv"
        for name in ("choices", "items", "users", "rankings")
    ]
    with tempfile.TemporaryDirectory() as out:
        return cost_of(RECSTUDY, "evaluate", *files, "--out", out).cpu_seconds


def main() -> bool:
    """Print the times, and return whether they meet their targets."""
    torch.set_num_threads(1)
    courses, _ = read_data_set("course_choices")
    setup = set_up_evaluation(*read_data_set("simulated_groups"))
    baseline_fit(courses.choices, epochs=1)  # torch loads parts of itself on first use.

    # The three jobs take turns, so that a change in the machine's load meets all alike.
    baseline_times, fit_times, table_times = [], [], []
    for _ in range(3):
        baseline_times.append(cpu_seconds(lambda: baseline_fit(courses.choices)))
        fit_times.append(cpu_seconds(lambda: train_choice_model(courses, TrainingSettings())))
        table_times.append(
            cpu_seconds(lambda: paired_tests(compare_methods_offline(setup, 100).figures, 0))
        )
    baseline, fit, table = median(baseline_times), median(fit_times), median(table_times)
    whole = command_seconds()
    print(f"CPU seconds: baseline {baseline:.2f}, one fit {fit:.3f}, table {table:.1f}")
    print(f"The command, with start-up and report: {whole:.1f} s, {whole / baseline:.1f} baselines")
    results = [
        verdict(
            "Fits with fold-in penalty, in the time of one baseline", baseline / fit, at_least=15
        ),
        verdict(
            "The table of 100 splits with its tests, in baselines", table / baseline, at_most=15
        ),
    ]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())
