"""CPU time of one fit and of the whole table, as a share of the authors' training recipe."""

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
    files = [
        f"--{name}={DATA / 'simulated_groups' / name}.csv"
        for name in ("choices", "items", "users", "rankings")
    ]
    with tempfile.TemporaryDirectory() as out:
        return cost_of(RECSTUDY, "evaluate", *files, "--out", out).cpu_seconds


def main() -> bool:
    torch.set_num_threads(1)
    courses, _ = read_data_set("course_choices")
    protocol = set_up_evaluation(*read_data_set("simulated_groups"))
    baseline_fit(courses.choices, epochs=1)  # torch loads parts of itself on first use.

    # In turns, so that a change in the machine's load meets all three alike.
    jobs = (
        lambda: baseline_fit(courses.choices),
        lambda: train_choice_model(courses, TrainingSettings()),
        lambda: paired_tests(compare_methods_offline(protocol, 100).figures, 0),
    )
    rounds = [[cpu_seconds(job) for job in jobs] for _ in range(3)]
    baseline, fit, table = map(median, zip(*rounds, strict=True))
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
