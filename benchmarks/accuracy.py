"""Measure accuracy and de-biasing with the default settings, over 100 splits.

An optional argument gives the seed.
"""

import sys

import numpy as np

from benchmarks.measuring import DATA, read_data_set, verdict
from recommender_core.files.tables.reading import read_table
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.papers.debiasing.offline_evaluation.comparison import compare_methods_offline
from recommender_core.papers.debiasing.offline_evaluation.setup import set_up_evaluation

REPETITIONS = 100


def on_course_choices(seed: int) -> list[bool]:
    """Check how well the model ranks the real course choices, and return each target's verdict."""
    data, catalogue = read_data_set("course_choices")
    means = compare_methods_offline(
        set_up_evaluation(data, catalogue), REPETITIONS, seed
    ).figures.mean()
    unsharpened = set_up_evaluation(data, catalogue, training=TrainingSettings(sharpening=0))
    unsharpened_means = compare_methods_offline(unsharpened, REPETITIONS, seed).figures.mean()
    print(
        f"course_choices: nDCG of best_rated {means['best_rated', 'ndcg']:.4f}, and without "
        f"sharpening {unsharpened_means['biased', 'ndcg']:.4f}; length ratio "
        f"{means['biased', 'length_ratio']:.2f}"
    )
    return [
        verdict("nDCG, biased", means["biased", "ndcg"], at_least=0.738),
        verdict("nDCG, folded in from 10 choices", means["biased", "ndcg_fold_in"], at_least=0.72),
    ]


def on_simulated_groups(seed: int) -> list[bool]:
    """Check how well de-biasing removes a planted group effect, and return each verdict."""
    data, catalogue = read_data_set("simulated_groups")
    means = {}
    for centre in ("midpoint", "population"):
        setup = set_up_evaluation(data, catalogue, centre=centre)
        means[centre] = compare_methods_offline(setup, REPETITIONS, seed).figures.mean()
    midpoint, population = means["midpoint"], means["population"]
    table = midpoint.unstack(sort=False)
    table.loc["population centre"] = population["deconfounding"]
    columns = ["ndcg", "u_par_rank", "dcc_female", "dcc_male", "top_changed"]
    print("\nsimulated_groups (simulated)", table[columns].round(3).to_string(), sep="\n")
    items = read_table(DATA / "simulated_groups" / "items.csv", ["true_female_effect"])
    learned = train_choice_model(data, TrainingSettings(), seed).deconfounded.group_effects
    recovery = np.corrcoef(learned, items.numbers("true_female_effect"))[0, 1]
    parity = midpoint["deconfounding", "u_par_rank"] / midpoint["biased", "u_par_rank"]
    return [
        verdict("Deconfounding's dcc_own", midpoint["deconfounding", "dcc_own"], at_least=0.85),
        verdict("Its U_Par^rank / the biased model's", parity, at_most=0.45),
        *(
            verdict(f"Population centre, {name}", population["deconfounding", name], at_least=0.4)
            for name in ("dcc_female", "dcc_male")
        ),
        verdict("Correlation of learned and true group effects", recovery, at_least=0.85),
    ]


if __name__ == "__main__":
    chosen_seed = int(sys.argv[1]) if sys.argv[1:] else 0
    sys.exit(not all(on_course_choices(chosen_seed) + on_simulated_groups(chosen_seed)))
