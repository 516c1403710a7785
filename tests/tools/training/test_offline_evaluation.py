"""Test that the offline evaluation leaks nothing, and that its tests are right."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from recommender_core.files.catalogue import read_catalogue
from recommender_core.models.choice.settings import DebiasingSettings, TrainingSettings
from recommender_core.models.fitting.tuning import tuning_data
from recommender_core.papers.debiasing.offline_evaluation.comparison import (
    bootstrap_p,
    compare_methods_offline,
    paired_tests,
)
from recommender_core.papers.debiasing.offline_evaluation.repetition import Repetition
from recommender_core.papers.debiasing.offline_evaluation.setup import set_up_evaluation
from recommender_core.tools.training.reading import read_choice_data


def with_other_picks(data, where):
    choices = data.choices
    other = np.where(choices.options[:, 0] == choices.chosen, *choices.options.T[[1, 0]])
    return replace(data, choices=replace(choices, chosen=np.where(where, other, choices.chosen)))


def test_no_model_sees_what_is_held_out(planted):
    setup = set_up_evaluation(planted.data, planted.catalogue)
    choices, repetition = planted.data.choices, Repetition(setup, 0, 0)
    theirs, before = np.isin(choices.user, repetition.split.scored), repetition.run().figures

    def changed_by(where):
        data = with_other_picks(planted.data, theirs & where)
        after = Repetition(replace(setup, data=data), 0, 0).run().figures
        changed = {
            metric for (name, metric), value in after.items() if value != before[name, metric]
        }
        # Choice ratios describe the whole sample.
        return {metric for metric in changed if not metric.startswith("dcc")}

    assert changed_by(~setup.known.is_known) == set()
    after_the_first_ten = setup.known.is_known & (np.arange(len(choices)) % 30 >= 20)
    assert changed_by(after_the_first_ten) == {"ndcg", "u_par", "u_par_rank"}


def test_the_lists_that_are_compared_leave_out_a_users_own_picks(planted):
    """After one pick, a list of all items but one must hold the others, under any method."""
    everything = replace(
        set_up_evaluation(planted.data, planted.catalogue), pool=planted.catalogue.ids
    )
    everything = replace(everything, fold_in_sets=1, top=len(everything.pool) - 1)

    def changed(setup):
        return Repetition(setup, 0, 0).run().figures["deconfounding", "top_changed"]

    assert changed(everything) == 0 < changed(replace(everything, exclude_own_items=False))


def test_three_splits_score_everyone_once(planted):
    setup = set_up_evaluation(planted.data, planted.catalogue)
    thirds = [Repetition(setup, 5, number).split.scored for number in range(4)]
    assert sorted(np.concatenate(thirds[:3])) == list(range(90))
    assert {(planted.data.sign[third] < 0).sum() for third in thirds} == {7, 8}
    assert set(thirds[0]) != set(thirds[3])


def test_tuning_sees_nothing_that_is_scored(planted):
    setup = set_up_evaluation(
        planted.data, planted.catalogue, None, TrainingSettings(tuning_share=0.4)
    )
    scored = np.concatenate([Repetition(setup, seed, 0).split.scored for seed in range(20)])
    apart = tuning_data(planted.data, planted.catalogue, 0.4)
    choices = apart.data.choices
    tuned_on = set(choices.user[choices.chosen % 2 == 1])
    assert tuned_on == set(choices.user[apart.fold >= 0]) == set(range(90)) - set(scored)
    assert 25 < len(tuned_on) < 47
    assert apart.data.rankings is None


def test_a_studys_fold_in_penalty_is_used(planted):
    setup = set_up_evaluation(planted.data, planted.catalogue)
    strong = replace(setup, debiasing=DebiasingSettings(fold_in_penalty=50))
    figures = compare_methods_offline(setup, 3).figures
    assert figures["biased", "length_ratio"].mean() == pytest.approx(1, 0.15)
    assert compare_methods_offline(strong, 1).figures["biased", "length_ratio"].item() < 0.3


def test_the_bootstrap_agrees_with_students_test_on_normal_data():
    rng = np.random.default_rng(0)
    differences = rng.normal([0, 0.1, -0.2, 0.3, 2], 1, (100, 5))
    expected = ttest_1samp(differences, 0).pvalue
    assert bootstrap_p(differences, rng) == pytest.approx(expected, abs=0.01)


def test_tests_are_paired_and_corrected():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=20)
    columns = {"a": shared, "same": shared, "better": shared + rng.normal(0.1, 0.01, 20)}
    figures = pd.DataFrame({(name, "ndcg"): values for name, values in columns.items()})
    tests = paired_tests(figures, 0)
    assert tests["difference"].tolist() == pytest.approx([0, 0.1, 0.1], abs=0.01)
    assert tests["p_holm"].tolist() == pytest.approx([1, 3e-5, 3e-5], rel=0.01)


def test_accuracy_on_the_real_choices(shared_data):
    folder = shared_data / "course_choices"
    catalogue = read_catalogue(folder / "items.csv")
    data = read_choice_data(folder / "choices.csv", catalogue.ids, None, folder / "rankings.csv")
    means = compare_methods_offline(set_up_evaluation(data, catalogue), 100).figures.mean()
    assert means["biased", "ndcg"] >= 0.738
    assert means["biased", "ndcg_fold_in"] >= 0.72
    assert means["best_rated", "ndcg"] == pytest.approx(0.68, abs=0.005)
