"""Test the figures of the manipulation check."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recommender_core.models.recommenders.manipulation_check import (
    ArmOverlap,
    RecommendedList,
    figures_by_arm,
    lists_for,
    pairs_of_arms,
    rank_parity,
    warnings_of_similar_arms,
)
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import GROUPS, made_up_people, specs_of


def test_a_worked_example_in_which_each_person_saw_one_arm():
    lists = [
        RecommendedList("1", "old", "ab", {"new": [2, 1]}, {"utility": 1}, "female"),
        RecommendedList("2", "old", "ac", {"new": [1, 9]}, {"utility": 2}, "male"),
        RecommendedList("3", "old", "ad", {"new": [3, 4]}, {"utility": 6}, "other"),
        RecommendedList("4", "new", "ef", {"old": [2, 3], "new": [1, 2]}, {}, "male"),
    ]
    assert pairs_of_arms(lists) == [ArmOverlap("old", "new", 4, 0.5, 0.25)]
    shared = {"overlap": 0.5, "identical": 0.25}
    parity = {"parity": 0.5, "parity_chance": 0.5}
    assert figures_by_arm(lists, 10, GROUPS) == {
        "old": {"people": 3, "utility": 3, "coverage": 0.4} | shared | parity,
        "new": {"people": 1, "coverage": 0.2} | shared,
    }
    assert figures_by_arm([], 10) == {}


def test_arms_that_barely_differ_are_named(inputs):
    specs = specs_of(
        base={"type": "logit"},
        slight={"type": "logit", "debias": {"strength": 0.05}},
        chance={"type": "random"},
    )
    lists = lists_for(Recommenders(specs, inputs), made_up_people(inputs, 40), 5)
    sets = {arm: [set(one.items) for one in lists if one.arm == arm] for arm in specs}
    same = np.mean([a == b for a, b in zip(sets["base"], sets["slight"], strict=True)])
    (warning,) = warnings_of_similar_arms(pairs_of_arms(lists))
    assert f"`base` and `slight` barely differ: {same:.0%} of people" in warning
    assert warnings_of_similar_arms(
        [ArmOverlap("a", "b", 100, 0.85, 0.47), ArmOverlap("a", "c", 100, 0.95, 0.1)]
    )[1]
    (for_all,) = warnings_of_similar_arms(
        [ArmOverlap("a", other, 100, 0.85, 0.47) for other in "bcd"]
    )
    assert "3 pairs" in for_all and "`a` and `d` 47%" in for_all


def test_parity_stands_out_from_chance_only_with_true_groups(inputs):
    recommenders = Recommenders(specs_of(base={"type": "logit"}), inputs)
    lists = lists_for(recommenders, made_up_people(inputs, 100), 5)
    figures = figures_by_arm(lists, 80, GROUPS)["base"]
    sign = [1 if listed.group == GROUPS[0] else -1 for listed in lists]
    # A person's own items have no rank, and pandas leaves them out of the means.
    means = pd.DataFrame([listed.pool_ranks for listed in lists]).groupby(sign).mean()
    assert figures["u_par_rank"] == pytest.approx((means.loc[1] - means.loc[-1]).abs().mean())

    rng = np.random.default_rng(5)
    nulls = []
    for _ in range(60):
        labels = rng.permutation([listed.group for listed in lists])
        shuffled = [replace(one, group=label) for one, label in zip(lists, labels, strict=True)]
        nulls.append(figures_by_arm(shuffled, 80, GROUPS)["base"])
    for name in ("parity", "u_par_rank"):
        chance = figures[f"{name}_chance"]
        assert figures[name] > 2 * chance
        assert np.mean([null[name] for null in nulls]) == pytest.approx(chance, rel=0.15)


def test_the_chance_level_of_independent_numbers_is_known():
    values = np.random.default_rng(0).normal(size=(100, 400))
    expected = (2 / np.pi * (1 / 20 + 1 / 80)) ** 0.5
    assert rank_parity(values, np.arange(100) < 20).chance == pytest.approx(expected, rel=0.02)
