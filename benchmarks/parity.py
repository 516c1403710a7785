"""Measure what the method `parity` does for newcomers, and how long it takes to train.

An optional argument gives the seed of the splits. The method's weights were chosen with seed 1000.
"""

import sys
from dataclasses import replace
from statistics import median

import torch

from benchmarks.measuring import cpu_seconds, read_data_set, verdict
from benchmarks.training_baseline import baseline_fit
from recommender_core.models.choice.settings import ParitySettings
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.inputs import ChoiceModelNeeds
from recommender_core.models.fitting.parity import stand_ins_from_choices, with_parity
from recommender_core.papers.debiasing.offline_evaluation.comparison import compare_methods_offline
from recommender_core.papers.debiasing.offline_evaluation.setup import set_up_evaluation

REPETITIONS = 100
OTHER_STRENGTHS = (0.03, 0.1, 0.3, 10)


def for_newcomers(seed: int) -> list[bool]:
    """Print each method's figures for people left out of training, and return the verdicts."""
    arms = {str(strength): ParitySettings(strength=strength) for strength in OTHER_STRENGTHS}
    setup = replace(set_up_evaluation(*read_data_set("simulated_groups")), parity_of_arms=arms)
    means = compare_methods_offline(setup, REPETITIONS, seed).figures.mean().unstack(sort=False)
    columns = ["ndcg_fold_in", "u_par_rank_fold_in", "u_par_rank_chance_fold_in", "top_changed"]
    table = means[columns].dropna(subset="u_par_rank_fold_in")
    above_chance = table["u_par_rank_fold_in"] - table["u_par_rank_chance_fold_in"]
    table["removed"] = 1 - above_chance / above_chance["biased"]
    print("simulated_groups (simulated), for newcomers", table.round(4).to_string(), sep="\n")
    fall = table["ndcg_fold_in"]["biased"] - table["ndcg_fold_in"]["parity"]
    return [
        verdict(
            "Share of U_Par^rank above chance removed", table["removed"]["parity"], at_least=0.7
        ),
        verdict("Fall of nDCG", fall, at_most=0.01),
    ]


def training_time() -> bool:
    """Time the training of a model with `parity`, and return whether it meets its target."""
    data, catalogue = read_data_set("simulated_groups")
    needs = ChoiceModelNeeds(catalogue, parity=(ParitySettings(),))

    def train() -> None:
        model = train_choice_model(data, needs.training)
        with_parity(model, stand_ins_from_choices(data, needs, seed=0), needs)

    baseline_fit(data.choices, epochs=1)  # torch loads parts of itself on first use.
    # The two jobs take turns, so that a change in the machine's load meets both alike.
    baseline_times, parity_times = [], []
    for _ in range(3):
        baseline_times.append(cpu_seconds(lambda: baseline_fit(data.choices)))
        parity_times.append(cpu_seconds(train))
    baseline, parity = median(baseline_times), median(parity_times)
    print(f"CPU seconds: baseline {baseline:.2f}, the base models and parity {parity:.3f}")
    return verdict("Training with parity, in baselines", parity / baseline, at_most=3)


if __name__ == "__main__":
    torch.set_num_threads(1)
    chosen_seed = int(sys.argv[1]) if sys.argv[1:] else 0
    sys.exit(not all([training_time(), *for_newcomers(chosen_seed)]))
