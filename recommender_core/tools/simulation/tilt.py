"""Effects on the picked item: how strongly a pick must favour high numbers to move their mean."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from recommender_core.experiment.screens.recommendations.picking import number_of
from recommender_core.files.catalogue import Catalogue
from recommender_core.tools.simulation.occasions import Floats
from recommender_core.tools.simulation.quantities import PickedNumber

_STRONGEST = 30
"""In logits per SD. It ends the search for an effect that the lists cannot give."""


class Tilt:
    """Of one step. Its numbers are solved for together, since favouring one moves the others."""

    def __init__(
        self,
        quantities: Sequence[PickedNumber],
        catalogue: Catalogue,
        offers: Sequence[tuple[str, Sequence[str], Floats]],
    ) -> None:
        """Each offer has a list's recommender, its items, and how much its person likes them."""
        self.quantities, self._catalogue = quantities, catalogue
        self._number, self._strengths = cache(self._number_of), cache(self._strengths_for)
        alike = defaultdict(list)
        for recommender, items, liking in offers:
            alike[recommender, len(items)].append((self._numbers(items), liking))
        self._cells = [tuple(map(np.array, zip(*each, strict=True))) for each in alike.values()]
        variances = [
            _mean_picked(numbers**2, liking) - _mean_picked(numbers, liking) ** 2
            for numbers, liking in self._cells
        ]
        self._sds = np.sqrt(np.mean(variances, axis=0).clip(1e-12))

    def utilities(self, items: Sequence[str], effects: Sequence[float]) -> Floats:
        """What to add to a person's likings, so that picks move by these effects on average."""
        return self._numbers(items) @ self._strengths(tuple(effects))

    def _number_of(self, item: str, column: str) -> float:
        return number_of(self._catalogue, item, column)

    def _numbers(self, items: Sequence[str]) -> Floats:
        """Items by quantities."""
        return np.array(
            [
                [self._number(item, q.column) if q.column else place for q in self.quantities]
                for place, item in enumerate(items, start=1)
            ],
            float,
        )

    def _strengths_for(self, effects: tuple[float, ...]) -> Floats:
        """The slopes of a conditional logit, fitted to the wanted means."""
        cells = [(numbers / self._sds, liking) for numbers, liking in self._cells]
        in_sds = np.where([q.is_share for q in self.quantities], effects / self._sds, effects)
        wanted = np.mean([_mean_picked(*cell) for cell in cells], axis=0) + in_sds

        def loss_and_gradient(slopes: Floats) -> tuple[float, Floats]:
            tilted = [(numbers, liking + numbers @ slopes) for numbers, liking in cells]
            loss = np.mean([logsumexp(utility, axis=1).mean() for _, utility in tilted])
            means = np.mean([_mean_picked(*cell) for cell in tilted], axis=0)
            return loss - slopes @ wanted, means - wanted

        bounds = [(-_STRONGEST, _STRONGEST)] * len(effects)
        return minimize(loss_and_gradient, 0 * wanted, jac=True, bounds=bounds).x / self._sds


def _mean_picked(numbers: Floats, utility: Floats) -> Floats:
    """`numbers` is offers by items by quantities."""
    return np.einsum("oi,oiq->q", softmax(utility, axis=1), numbers) / len(utility)
