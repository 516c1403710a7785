"""Plant effects on a number of the picked item, such as its calories or its position.

A pick follows from a person's likings, so its number cannot simply be shifted. Instead each item
gets a bonus in proportion to its number, just so large that the mean moves by the wanted effect.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from recommender_core.experiment.screens.parts.picks import cell_as_number
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.tools.simulation.quantities import PickedNumberQuantity

_STEEPEST_SLOPE = 30
"""The limit, in logits per SD, that ends the search for an effect that the lists cannot give."""


class LikedList(NamedTuple):
    """A LikedList is a list that a simulated person was shown, with their liking of each item."""

    recommender: str
    items: Sequence[str]
    likings: Floats


class PickEffects:
    """PickEffects work out the bonuses for one step.

    The step's numbers are solved for together, since favouring one of them moves the others.
    """

    def __init__(
        self,
        quantities: Sequence[PickedNumberQuantity],
        catalogue: Catalogue,
        examples: Sequence[LikedList],
    ) -> None:
        """`examples` are lists from a session without effects, on which the bonuses are fitted."""
        self.quantities = quantities
        self._catalogue = catalogue
        self._number_of = cache(self._read_number)
        self._slopes_for = cache(self._fit_slopes)
        alike = defaultdict(list)
        for example in examples:
            alike[example.recommender, len(example.items)].append(example)
        self._groups: list[tuple[Floats, Floats]] = []
        """The numbers and the likings of the lists of each recommender and length."""
        variances = []
        for lists in alike.values():
            numbers = np.array([self._numbers(each.items) for each in lists])
            likings = np.array([each.likings for each in lists])
            self._groups.append((numbers, likings))
            mean = _mean_of_picks(numbers, likings)
            variances.append(_mean_of_picks(numbers**2, likings) - mean**2)
        self._sds = np.sqrt(np.mean(variances, axis=0).clip(1e-12))

    def bonuses(self, items: Sequence[str], shifts: Sequence[float]) -> Floats:
        """Return what to add to each item's liking, so that each quantity moves by its shift."""
        return self._numbers(items) @ self._slopes_for(tuple(shifts))

    def _read_number(self, item: str, column: str) -> float:
        return cell_as_number(self._catalogue, item, column)

    def _numbers(self, items: Sequence[str]) -> Floats:
        """Return a list's numbers, with a row for each item and a column for each quantity."""
        numbers = np.empty((len(items), len(self.quantities)))
        for column, quantity in enumerate(self.quantities):
            if quantity.column:
                numbers[:, column] = [self._number_of(item, quantity.column) for item in items]
            else:
                numbers[:, column] = np.arange(1, len(items) + 1)
        return numbers

    def _fit_slopes(self, shifts: tuple[float, ...]) -> Floats:
        """Fit the slopes of a conditional logit, so that the picks have the shifted means."""
        groups = [(numbers / self._sds, likings) for numbers, likings in self._groups]
        is_share = [quantity.is_share for quantity in self.quantities]
        shifts_in_sds = np.where(is_share, shifts / self._sds, shifts)
        wanted = np.mean([_mean_of_picks(*group) for group in groups], axis=0) + shifts_in_sds

        def loss_and_gradient(slopes: Floats) -> tuple[float, Floats]:
            with_bonus = [(numbers, likings + numbers @ slopes) for numbers, likings in groups]
            loss = np.mean([logsumexp(utility, axis=1).mean() for _, utility in with_bonus])
            means = np.mean([_mean_of_picks(*group) for group in with_bonus], axis=0)
            return loss - slopes @ wanted, means - wanted

        bounds = [(-_STEEPEST_SLOPE, _STEEPEST_SLOPE)] * len(shifts)
        fit = minimize(loss_and_gradient, np.zeros(len(shifts)), jac=True, bounds=bounds)
        return fit.x / self._sds


def _mean_of_picks(numbers: Floats, utility: Floats) -> Floats:
    """Return each quantity's expected mean among the picks.

    `numbers` is lists by items by quantities, and `utility` is lists by items.
    """
    return np.einsum("li,liq->q", softmax(utility, axis=1), numbers) / len(utility)
