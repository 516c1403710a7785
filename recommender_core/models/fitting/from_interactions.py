"""A choice model from clicks or purchases, by correspondence analysis.

If people meet items at the rate exp(u·v + c), two items meet exp(v·w) times as often as chance
would have it. Correspondence analysis factorises that excess, so its vectors are in logits.
"""

import numpy as np

from recommender_core.models.choice.model import Factors, Floats
from recommender_core.models.fitting.feedback import Feedback, Picks, deal
from recommender_core.models.fitting.spectral import Evidence, leading_vectors
from recommender_core.models.fitting.worth import AccuracyMeasure
from recommender_core.tools.training.needs import ChoiceNeed, Rows

_VECTOR_PRIOR, _GROUP_PRIOR = 20, 5
"""Each shrinks an estimate as that many neutral interactions would."""
_FEWEST_KNOWN = 3


def strength(count: Floats) -> Floats:
    """1 for one event. A thousand plays of one song are not a thousand listeners."""
    return np.log2(1 + count)


class InteractionFeedback(Feedback):
    measure = AccuracyMeasure("the most popular items", "more hits per item than chance")
    origin = "interactions"
    can_be_asked_any_set = False

    @property
    def baseline(self) -> Floats:
        return self.counts

    def factors(self, dimensions: int, sign: Floats | None = None) -> Factors:
        by_user, by_item = (self.matrix.sum(axis=axis, dtype=float) for axis in (1, 0))
        # In units of a typical entry, so that counts in seconds give what counts in plays give.
        unit = by_item.sum() / self.matrix.nnz
        mass = by_item + _VECTOR_PRIOR * unit
        values = self.matrix.data / self.by_entry(np.sqrt(by_user))
        values /= np.sqrt(mass, dtype=np.float32)[self.matrix.indices]
        strata = np.zeros(len(by_user)) if sign is None else sign
        margins = (strata[:, None] == np.unique(strata)) * np.sqrt(by_user)[:, None]
        vectors = leading_vectors([Evidence(self.with_values(values), margins)], dimensions)
        vectors *= np.sqrt(by_item.sum() / mass)[:, None]

        intercepts = np.log(by_item / unit + 1)
        group_effects = np.zeros_like(intercepts)
        if sign is not None:
            first, second = (self._excess(sign == own, by_item, unit) for own in (1, -1))
            intercepts += (first + second) / 2
            group_effects = (first - second) / 2
        return Factors(vectors, intercepts - intercepts.mean(), group_effects, fold_in_penalty=1.0)

    def _excess(self, members: Floats, by_item: Floats, unit: float) -> Floats:
        """The logarithm of how much more a group meets each item than everybody does."""
        observed = members.astype(np.float32) @ self.matrix
        expected = by_item * observed.sum() / by_item.sum()
        return np.log((observed + _GROUP_PRIOR * unit) / (expected + _GROUP_PRIOR * unit))

    def picks(
        self, user: int, need: ChoiceNeed, factors: Factors, rng: np.random.Generator
    ) -> Picks | None:
        """From sets of one item that the user met, which is picked, and others not met."""
        unmet = np.isnan(self.own(user)[need.elicitation])
        met, others = need.elicitation[~unmet], need.elicitation[unmet]
        if len(met) < _FEWEST_KNOWN or len(others) < need.options - 1:
            return None
        # A pick that came again would count as new evidence.
        sets = min(need.sets, len(met))
        chosen = rng.permutation(met)[:sets]
        return np.c_[chosen, deal(others, sets, need.options - 1, rng)], chosen

    def judged(self, user: int, need: ChoiceNeed) -> tuple[Rows, Floats] | None:
        met = ~np.isnan(self.own(user)[need.recommendation])
        return (need.recommendation, met.astype(float)) if met.any() else None
