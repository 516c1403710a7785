"""Measure bias, de-biasing and accuracy, as in section 3.1 of Krause et al. (2025).

`scores` are users by items, higher being better. `sign` gives each user's group: 1 for the first,
-1 for the second, and 0 for someone who counts in neither. Results per group come in that order.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from recommender_core.files.arrays import Floats
from recommender_core.files.training_data.choices import NO_OPTION, Choices

SIGNS = (1, -1)


def ranks(scores: ArrayLike) -> Floats:
    """Return each user's rank of each item. The best is 1, and ties share their mean rank."""
    return rankdata(-np.asarray(scores, dtype=float), axis=-1)


def group_means(values: ArrayLike, sign: ArrayLike) -> Floats:
    """Average the rows of `values`, one per user, into one row per group."""
    members = [np.asarray(sign) == group_sign for group_sign in SIGNS]
    if not all(member.any() for member in members):
        raise ValueError("Both groups need a user: `sign` must hold 1 and -1.")
    return np.array([np.asarray(values, dtype=float)[member].mean(axis=0) for member in members])


def u_par(scores: ArrayLike, sign: ArrayLike) -> float:
    """Return by how much the groups' mean scores of an item differ, on average (equation 1)."""
    first, second = group_means(scores, sign)
    return float(np.abs(first - second).mean())


def u_par_rank(scores: ArrayLike, sign: ArrayLike) -> float:
    """Return by how many places the groups' mean ranks of an item differ (equation 2)."""
    return u_par(ranks(scores), sign)


def rank_shifts(biased: ArrayLike, debiased: ArrayLike, sign: ArrayLike) -> Floats:
    """Return how many places de-biasing moves each item up, as groups by items (equation 4)."""
    return group_means(ranks(biased) - ranks(debiased), sign)


def choice_counts(choices: Choices, sign: ArrayLike) -> tuple[Floats, Floats]:
    """Return how often each item was chosen and how often it was shown, each as groups by items."""
    item_count = len(choices.items)
    chosen = np.zeros((len(SIGNS), item_count))
    shown = np.zeros((len(SIGNS), item_count))
    for row, group_sign in enumerate(SIGNS):
        theirs = choices.subset(np.asarray(sign)[choices.user] == group_sign)
        chosen[row] = np.bincount(theirs.chosen, minlength=item_count)
        shown[row] = np.bincount(theirs.options[theirs.options != NO_OPTION], minlength=item_count)
    return chosen, shown


def choice_ratios(chosen: Floats, shown: Floats) -> Floats:
    """Return times chosen over times shown, smoothed so that no ratio is 0 or undefined.

    Each item gets half a choice more, in as many more showings as keep an unseen item at the
    group's overall ratio: two, for sets of four.
    """
    overall = chosen.sum(axis=-1, keepdims=True) / shown.sum(axis=-1, keepdims=True)
    return (chosen + 0.5) / (shown + 0.5 / overall)


def dcc_of_shifts(shifts: Floats, ratios: ArrayLike) -> Floats:
    """Return each group's DCC from its `rank_shifts` (equation 3, negated).

    It is 1 when just the items that a group favours move down for that group. A ratio of 0 in one
    group makes the item the other's most favoured, and 0 in both makes it neutral. The result is
    NaN for a group whose ranks do not move, or if no item is favoured.
    """
    first, second = np.asarray(ratios, dtype=float)
    # This orders the items as first / second does, and never divides by 0.
    lean = np.divide(first - second, first + second, np.zeros(len(first)), where=first + second > 0)
    first_shifts, second_shifts = shifts
    return np.array([-_spearman(lean, first_shifts), -_spearman(-lean, second_shifts)])


def group_dcc(biased: ArrayLike, debiased: ArrayLike, sign: ArrayLike, ratios: ArrayLike) -> Floats:
    """Return each group's de-biasing correlation coefficient. `ratios` are groups by items."""
    return dcc_of_shifts(rank_shifts(biased, debiased, sign), ratios)


def dcc(biased: ArrayLike, debiased: ArrayLike, sign: ArrayLike, ratios: ArrayLike) -> float:
    """Return the mean of the two groups' de-biasing correlation coefficients (equation 5)."""
    return float(group_dcc(biased, debiased, sign, ratios).mean())


def _spearman(x: Floats, y: Floats) -> float:
    """Return the rank correlation, or NaN if either variable is constant."""
    # Rounding keeps ties that the arithmetic before has broken in the last digit.
    ranked = rankdata(np.round([x, y], 10), axis=1)
    return float(np.corrcoef(ranked)[0, 1]) if np.ptp(ranked, axis=1).all() else np.nan


def ranking_gains(true_ranks: ArrayLike) -> Floats:
    """Return the gains 2^(n − true rank), scaled so that the best is 1. A padding of NaN stays."""
    given = np.asarray(true_ranks, dtype=float)
    places = rankdata(np.nan_to_num(given, nan=np.inf), axis=-1)
    return np.where(np.isnan(given), np.nan, 2 ** (places.min(axis=-1, keepdims=True) - places))


def ndcg(gains: ArrayLike, scores: ArrayLike) -> Floats:
    """Return the nDCG of each list along the last axis, with the discount 1 / log2(1 + position).

    Tied scores get the mean over all their orders. A gain of NaN marks padding.
    """
    is_padding = np.isnan(gains)
    gains = np.where(is_padding, 0, gains)
    sort_keys = np.where(is_padding, np.inf, -np.asarray(scores))
    discounts = 1 / np.log2(np.arange(gains.shape[-1]) + 2)
    # Tied items share the positions from `first` to `last`, and each gets their mean discount.
    first = rankdata(sort_keys, "min", axis=-1).astype(int)
    last = rankdata(sort_keys, "max", axis=-1).astype(int)
    summed_discounts = np.append(0, discounts.cumsum())
    discounted = gains * (summed_discounts[last] - summed_discounts[first - 1]) / (last - first + 1)
    best_possible = -np.sort(-gains, axis=-1) @ discounts
    return discounted.sum(axis=-1) / best_possible
