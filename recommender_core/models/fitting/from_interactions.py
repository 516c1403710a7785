"""Make a choice model from clicks or purchases, by correspondence analysis.

If people meet items at the rate exp(u·v + c), two items meet exp(v·w) times as often as chance
would have it. Correspondence analysis factorises that excess, so its vectors are in logits.
"""

from typing import Self

import numpy as np

from recommender_core.files.arrays import Floats, Mask
from recommender_core.files.training_data.interactions import Interactions
from recommender_core.models.choice.model import Factors
from recommender_core.models.fitting.feedback import Feedback, Opinions, SimulatedPicks, deal
from recommender_core.models.fitting.inputs import ChoiceModelNeeds
from recommender_core.models.fitting.spectral import UserItemMatrix, leading_vectors
from recommender_core.models.fitting.worth import GainWording, JudgedItems

_VECTOR_PRIOR = 20
_GROUP_PRIOR = 5
"""Each prior shrinks an estimate as that many neutral interactions would."""
_MIN_ITEMS_MET = 3


class InteractionFeedback(Feedback):
    """InteractionFeedback holds which items each user clicked, bought or played, and how often."""

    wording = GainWording(baseline="the most popular items", unit="more hits per item than chance")
    origin = "interactions"
    can_be_asked_any_set = False

    @classmethod
    def from_table(cls, log: Interactions) -> Self:
        # One event counts 1, and a thousand plays of one song are not a thousand listeners.
        strength = np.log2(1 + log.count)
        return cls.of(log.user, log.item, strength, (len(log.users), len(log.items)))

    @property
    def baseline(self) -> Floats:
        return self.users_per_item

    def fit_factors(self, dimensions: int, sign: Floats | None = None) -> Factors:
        user_totals = self.matrix.sum(axis=1, dtype=float)
        item_totals = self.matrix.sum(axis=0, dtype=float)
        # The unit is a typical entry, so that counts in seconds give what counts in plays give.
        unit = item_totals.sum() / self.matrix.nnz
        item_mass = item_totals + _VECTOR_PRIOR * unit
        values = self.matrix.data / self.repeat_by_entry(np.sqrt(user_totals))
        values /= np.sqrt(item_mass, dtype=np.float32)[self.matrix.indices]

        # What follows from how active a user is, and from their group, is no taste.
        group = np.zeros(len(user_totals)) if sign is None else sign
        is_member = group[:, None] == np.unique(group)
        activity = np.where(is_member, np.sqrt(user_totals)[:, None], 0.0)
        vectors = leading_vectors([UserItemMatrix(self.matrix_with(values), activity)], dimensions)
        vectors *= np.sqrt(item_totals.sum() / item_mass)[:, None]

        intercepts = np.log(item_totals / unit + 1)
        group_effects = np.zeros_like(intercepts)
        if sign is not None:
            first = self._log_excess_in_group(sign == 1, item_totals, unit)
            second = self._log_excess_in_group(sign == -1, item_totals, unit)
            intercepts += (first + second) / 2
            group_effects = (first - second) / 2
        return Factors(vectors, intercepts - intercepts.mean(), group_effects, fold_in_penalty=1.0)

    def _log_excess_in_group(self, is_member: Mask, item_totals: Floats, unit: float) -> Floats:
        """Return the logarithm of how much more a group meets each item than everybody does."""
        observed = is_member.astype(np.float32) @ self.matrix
        expected = item_totals * observed.sum() / item_totals.sum()
        return np.log((observed + _GROUP_PRIOR * unit) / (expected + _GROUP_PRIOR * unit))

    def simulate_picks(
        self, user: int, needs: ChoiceModelNeeds, factors: Factors, rng: np.random.Generator
    ) -> SimulatedPicks | None:
        """Deal sets in which the user met exactly one item, and let them pick that one."""
        is_unmet = np.isnan(self.values_of(user)[needs.elicitation])
        met = needs.elicitation[~is_unmet]
        unmet = needs.elicitation[is_unmet]
        if len(met) < _MIN_ITEMS_MET or len(unmet) < needs.options - 1:
            return None
        sets = min(needs.sets, len(met))  # A pick that came again would count as new evidence.
        chosen = rng.permutation(met)[:sets]
        passed_over = deal(unmet, sets, needs.options - 1, rng)
        return SimulatedPicks(np.c_[chosen, passed_over], chosen)

    def opinions_of(self, user: int) -> Opinions:
        """Return 1 for each item that the user met, which they like, and 0 for any other."""
        is_met = ~np.isnan(self.values_of(user))
        return Opinions(is_met.astype(float), is_met)

    def judged_items(self, user: int, needs: ChoiceModelNeeds) -> JudgedItems | None:
        is_met = ~np.isnan(self.values_of(user)[needs.recommendation])
        if not is_met.any():
            return None
        return needs.recommendation, is_met.astype(float)
