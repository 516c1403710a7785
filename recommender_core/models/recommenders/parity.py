"""How differently an arm treats two groups, beside what chance alone would give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PERMUTATIONS = 200


class Parity(NamedTuple):
    """0 is equal treatment, which a finite sample of people with their own tastes never shows."""

    observed: float
    chance: float
    """The mean with the group labels permuted over the people."""


def list_parity(items_by_person: Sequence[Sequence[str]], in_first: NDArray[np.bool_]) -> Parity:
    """The share of one group's places on the lists that would have to change to match the other."""
    listed = sorted({item for items in items_by_person for item in items})
    column_of = {item: column for column, item in enumerate(listed)}
    shares = np.zeros((len(items_by_person), len(listed)))
    for row, items in enumerate(items_by_person):
        for item in items:
            shares[row, column_of[item]] += 1 / len(items)
    distances = np.abs(_contrasts(in_first) @ shares).sum(axis=1) / 2
    return Parity(float(distances[0]), float(distances[1:].mean()))


def rank_parity(ranks: NDArray[np.number], in_first: NDArray[np.bool_]) -> Parity:
    """U_Par^rank, equation 2 of Krause et al. (2025), from people by items.

    A rank is NaN where the item was withheld from the person, and then counts in no mean.
    """
    is_first = (_contrasts(in_first) > 0).astype(float)
    filled, is_ranked = np.nan_to_num(ranks), ~np.isnan(ranks)
    with np.errstate(invalid="ignore"):  # An item may be withheld from a whole group.
        first, second = (group @ filled / (group @ is_ranked) for group in (is_first, 1 - is_first))
    distances = np.nanmean(np.abs(first - second), axis=1)
    return Parity(float(distances[0]), float(distances[1:].mean()))


def _contrasts(in_first: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Weights for the first group's mean less the second's: as labelled, then permuted."""
    weights = np.where(in_first, 1 / in_first.sum(), -1 / (~in_first).sum())
    permuted = np.random.default_rng(0).permuted(np.tile(weights, (PERMUTATIONS, 1)), axis=1)
    return np.vstack([weights, permuted])
