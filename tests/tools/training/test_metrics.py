import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from recommender_core import metrics
from recommender_core.files.training_data.choices import Choices

REFERENCE = json.loads(Path(__file__).with_name("reference_metrics.json").read_text())
SIGN = [1 if group == "female" else -1 for group in REFERENCE["groups"]]
BIASED, DEBIASED = REFERENCE["biased_scores"], REFERENCE["debiased_scores"]
RATIOS = np.array(list(REFERENCE["choice_ratio"].values()))


def test_bias_matches_the_reference():
    female, male = metrics.group_dcc(BIASED, DEBIASED, SIGN, RATIOS)
    found = {"dcc_female": female, "dcc_male": male}
    found["dcc"] = metrics.dcc(BIASED, DEBIASED, SIGN, RATIOS)
    for name, scores in {"biased": BIASED, "debiased": DEBIASED}.items():
        found[f"u_par_{name}"] = metrics.u_par(scores, SIGN)
        found[f"u_par_rank_{name}"] = metrics.u_par_rank(scores, SIGN)
    assert found == pytest.approx(REFERENCE["expected"])


def test_ndcg_matches_the_reference():
    case = REFERENCE["ndcg"]
    gains = metrics.ranking_gains(np.argsort(case["true_order"]) + 1)
    assert metrics.ndcg(gains, -np.argsort(case["predicted_order"])) == pytest.approx(
        case["expected"]
    )


@given(st.lists(st.integers(0, 2), min_size=4, max_size=4))
def test_tied_scores_get_the_mean_over_their_orders(scores):
    gains, discounts = np.array([8, 4, 2, 1]), 1 / np.log2([2, 3, 4, 5])
    orders = [list(o) for o in permutations(range(4)) if all(np.diff(np.take(scores, o)) <= 0)]
    expected = np.mean([gains[order] @ discounts for order in orders]) / (gains @ discounts)
    assert metrics.ndcg([*gains, np.nan], [*scores, 9]) == pytest.approx(expected)


def test_gaps_and_ties_in_a_ranking():
    gains = metrics.ranking_gains([3, 900, 900, np.nan])
    np.testing.assert_allclose(gains, [1, 2**-1.5, 2**-1.5, np.nan])


def test_ties_share_a_rank_and_outsiders_do_not_count():
    assert metrics.u_par_rank([[1, 1], [2, 1], [0, 9]], [1, -1, 0]) == 0.5
    with pytest.raises(ValueError, match="Both groups"):
        metrics.u_par(BIASED, [1] * 7)


def test_items_that_a_group_never_chose():
    ratios = RATIOS.copy()
    ratios[1, 0] = ratios[0, 2] = ratios[1, 2] = 0
    quotients = (ratios[0] + 1e-15) / (ratios[1] + 1e-15)
    shifts = metrics.rank_shifts(BIASED, DEBIASED, SIGN)
    expected = [-spearmanr(quotients, shifts[0])[0], spearmanr(quotients, shifts[1])[0]]
    assert metrics.group_dcc(BIASED, DEBIASED, SIGN, ratios) == pytest.approx(expected)


def test_smoothed_choice_ratios():
    options = np.array([[0, 1, -1], [0, 1, -1], [0, 1, 2]])
    choices = Choices(("a", "b"), tuple("xyz"), np.array([0, 0, 1]), options, np.array([0, 0, 2]))
    ratios = metrics.choice_ratios(*metrics.choice_counts(choices, [1, -1]))
    np.testing.assert_allclose(ratios, [[2.5 / 3, 0.5 / 3, 0.5], [0.2, 0.2, 0.6]])


def test_dcc_is_undefined_if_nothing_moves():
    assert np.isnan(metrics.dcc(BIASED, BIASED, SIGN, RATIOS))
