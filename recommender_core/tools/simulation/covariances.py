"""Work out the SDs and the slopes that `per` effects give a study's measures.

Each measure is its *own part*, which it would be without any effect, plus its causes times their
slopes. Own parts are independent, unless they are the same quantity in different steps. So
variances and covariances follow by the rules of path analysis.
"""

import math
from collections import defaultdict
from collections.abc import Callable

from recommender_core.tools.simulation.quantities import LIST, Quantity, ScaledQuantity
from recommender_core.tools.simulation.rounds import variance_of_the_run
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.study_quantities import StudyQuantities

SlopesOf = Callable[[str], list[tuple[str, float]]]
"""Such a function gives the causes of a measure in one cell, each with its slope."""


class Covariances:
    """Covariances describe the measures in one cell, as they stand beside one outcome's values.

    A measure with several values for one of the outcome's counts with their mean, as it does in
    the analysis. All results are in the unit of effects.
    """

    def __init__(
        self, quantities: StudyQuantities, scenario: Scenario, outcome: str, slopes_of: SlopesOf
    ) -> None:
        self._quantities = quantities
        self._scenario = scenario
        self._outcome = outcome
        self._slopes_of = slopes_of

    def variance(self, name: str) -> float:
        """Return a measure's variance. A single question is noisier than the score it is in."""
        variance = self._of_parts(self._parts(name), self._parts(name), self._compares_lists(name))
        quantity = self._quantities.quantity_for(name)
        if isinstance(quantity, ScaledQuantity):
            measure = self._quantities.measures_named(name)[0].name
            ratio = quantity.unit(measure, self._scenario) / quantity.unit(
                quantity.name, self._scenario
            )
            count = math.prod(self._quantities.count_averaged(name, self._outcome))
            variance += (ratio**2 - 1) * quantity.sd(self._scenario) ** 2 / count
        return variance

    def with_outcome(self, name: str) -> float:
        """Return the covariance of the outcome with a measure, or with the score that it is in."""
        within_page = self._compares_lists(name) or self._compares_lists(self._outcome)
        return self._of_parts(self._parts(self._outcome), self._parts(name), within_page)

    def of_causes(self, name: str, within_page: bool = False) -> float:
        """Return the variance of what a measure's causes add to it."""
        causes = self._parts(name)
        del causes[self._quantities.drawn_name(name)]
        return self._of_parts(causes, causes, within_page)

    def _compares_lists(self, name: str) -> bool:
        quantity = self._quantities.quantity_for(name)
        return quantity is not None and quantity.compares_lists

    def _parts(self, name: str) -> dict[str, float]:
        """Return the weight of each own part in a measure."""
        parts: dict[str, float] = defaultdict(float, {self._quantities.drawn_name(name): 1.0})
        for cause, slope in self._slopes_of(name):
            for part, weight in self._parts(cause).items():
                parts[part] += slope * weight
        return parts

    def _of_parts(
        self, some: dict[str, float], others: dict[str, float], within_page: bool
    ) -> float:
        """Return the covariance of two weighted sums of own parts.

        With `within_page`, only the differences between the lists of a page count.
        """
        total = 0.0
        for part, weight in some.items():
            quantity = self._quantities.quantity_for(part)
            for other, other_weight in others.items():
                if part == other:
                    total += weight * other_weight * self._own_variance(part, within_page)
                elif quantity and quantity is self._quantities.quantity_for(other):
                    total += weight * other_weight * self._shares_of_variance(quantity)[0]
        return total

    def _shares_of_variance(self, quantity: Quantity) -> tuple[float, float, float]:
        """Return the variances that a value has from the person, from the page, and by itself."""
        variance = quantity.sd(self._scenario) ** 2
        of_page_or_person = variance * quantity.reliability(self._scenario) * quantity.person_share
        kept = self._scenario.repeat_correlation if quantity.is_repeated else 1
        return (
            of_page_or_person * kept,
            of_page_or_person * (1 - kept),
            variance - of_page_or_person,
        )

    def _own_variance(self, part: str, within_page: bool) -> float:
        """Return the variance of a measure's own part."""
        quantities = self._quantities
        quantity = quantities.quantity_for(part)
        variance = 1.0  # A measure that is not drawn is standardised after it is averaged.
        if quantity and quantities.is_drawn(part):
            of_person, of_page, by_itself = self._shares_of_variance(quantity)
            repeats, rounds, per_page = quantities.count_averaged(part, self._outcome)
            if quantity.about == LIST:  # Each list is a repeat of its own.
                repeats, per_page = repeats * per_page, 1
            lasting = variance_of_the_run(self._scenario, quantity.runs)
            of_run = of_page * lasting / (1 - self._scenario.repeat_correlation)
            of_round = of_page - of_run + by_itself / per_page
            variance = of_person + (of_run + of_round / rounds) / repeats
            if within_page and quantity.about == LIST and not quantity.compares_lists:
                variance = (variance - of_person) * (1 - 1 / quantities.count_per_page(part))
        if quantity is None or isinstance(quantity, ScaledQuantity):
            return variance
        # The causes of a share or of a pick explain some of its variance, and add none.
        return max(variance - self.of_causes(part, quantity.compares_lists), 0)
