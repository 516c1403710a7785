"""Measures of bias, de-biasing and accuracy: section 3.1 of Krause et al. (2025).

`scores` are users by items, higher being better. `sign` gives each user's group: 1 for the first,
-1 for the second, and 0 for someone who counts in neither. Results per group come in that order.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from recommender_core.files.training_data.choices import NO_OPTION, Choices

Floats = NDArray[np.float64]
SIGNS = (1, -1)


def ranks(scores: ArrayLike) -> Floats:
    """Each user's rank of each item. The best is 1, and ties share their mean rank."""
    return rankdata(-np.asarray(scores, dtype=float), axis=-1)


def group_means(values: ArrayLike, sign: ArrayLike) -> Floats:
    """From one row per user to one row per group."""
    members = [np.asarray(sign) == own for own in SIGNS]
    if not all(member.any() for member in members):
        raise ValueError("Both groups need a user: `sign` must hold 1 and -1.")
    return np.array([np.asarray(values, dtype=float)[member].mean(axis=0) for member in members])


def u_par(scores: ArrayLike, sign: ArrayLike) -> float:
    """Equation 1: by how much the groups' mean scores of an item differ, on average."""
    first, second = group_means(scores, sign)
    return float(np.abs(first - second).mean())


def u_par_rank(scores: ArrayLike, sign: ArrayLike) -> float:
    """Equation 2: by how many places the groups' mean ranks of an item differ, on average."""
    return u_par(ranks(scores), sign)


def rank_shifts(biased: ArrayLike, debiased: ArrayLike, sign: ArrayLike) -> Floats:
    """Equation 4, groups by items: how many places de-biasing moves an item up."""
    return group_means(ranks(biased) - ranks(debiased), sign)


def choice_counts(choices: Choices, sign: ArrayLike) -> tuple[Floats, Floats]:
    """Groups by items: how often each item was chosen, and how often shown."""
    counts = np.zeros((2, len(SIGNS), len(choices.items)))
    for row, own in enumerate(SIGNS):
        theirs = choices.subset(np.asarray(sign)[choices.user] == own)
        for kind, items in enumerate((theirs.chosen, theirs.options[theirs.options != NO_OPTION])):
            counts[kind, row] = np.bincount(items, minlength=len(choices.items))
    return counts[0], counts[1]


def choice_ratios(chosen: Floats, shown: Floats) -> Floats:
    """Times chosen over times shown, smoothed so that no ratio is 0 or undefined.

    Each item gets half a choice more, in as many more showings as keep an unseen item at the
    group's overall ratio: two, for sets of four.
    """
    overall = chosen.sum(axis=-1, keepdims=True) / shown.sum(axis=-1, keepdims=True)
    return (chosen + 0.5) / (shown + 0.5 / overall)


def dcc_of_shifts(shifts: Floats, ratios: ArrayLike) -> Floats:
    """Equation 3, negated: 1 when just the items that a group favours move down for it.

    A ratio of 0 in one group makes the item the other's most favoured, and 0 in both makes it
    neutral. The result is NaN for a group whose ranks do not move, or if no item is favoured.
    """
    first, second = np.asarray(ratios, dtype=float)
    # This orders the items as first / second does, and never divides by 0.
    lean = np.divide(first - second, first + second, np.zeros(len(first)), where=first + second > 0)
    return np.array([-_spearman(own * lean, row) for own, row in zip(SIGNS, shifts, strict=True)])


def group_dcc(biased: ArrayLike, debiased: ArrayLike, sign: ArrayLike, ratios: ArrayLike) -> Floats:
    """Each group's de-biasing correlation coefficient. `ratios` are groups by items."""
    return dcc_of_shifts(rank_shifts(biased, debiased, sign), ratios)


def dcc(biased: ArrayLike, debiased: ArrayLike, sign: ArrayLike, ratios: ArrayLike) -> float:
    """Equation 5: the mean of the two groups' coefficients."""
    return float(group_dcc(biased, debiased, sign, ratios).mean())


def _spearman(x: Floats, y: Floats) -> float:
    # Rounding keeps ties that the arithmetic before has broken in the last digit.
    ranked = rankdata(np.round([x, y], 10), axis=1)
    return float(np.corrcoef(ranked)[0, 1]) if np.ptp(ranked, axis=1).all() else np.nan


def ranking_gains(true_ranks: ArrayLike) -> Floats:
    """2^(n − true rank), scaled to a best gain of 1. NaN pads a shorter list, and stays."""
    given = np.asarray(true_ranks, dtype=float)
    places = rankdata(np.nan_to_num(given, nan=np.inf), axis=-1)
    return np.where(np.isnan(given), np.nan, 2 ** (places.min(axis=-1, keepdims=True) - places))


def ndcg(gains: ArrayLike, scores: ArrayLike) -> Floats:
    """One value per list along the last axis, with the discount 1 / log2(1 + position).

    Tied scores get the mean over all their orders. A gain of NaN marks padding.
    """
    padding = np.isnan(gains)
    gains, losses = np.where(padding, 0, gains), np.where(padding, np.inf, -np.asarray(scores))
    discounts = 1 / np.log2(np.arange(gains.shape[-1]) + 2)
    summed = np.append(0, discounts.cumsum())
    first, last = (rankdata(losses, end, axis=-1).astype(int) for end in ("min", "max"))
    reached = gains * (summed[last] - summed[first - 1]) / (last - first + 1)
    return reached.sum(axis=-1) / (-np.sort(-gains, axis=-1) @ discounts)
