"""Decide which predicted rating is shown beside each item.

A shown prediction is called an anchor, because people's own answers drift toward it. It is the
model's true prediction (accurate), that prediction moved up or down (perturbed), or a random value
(artificial). A control item has none. See Adomavicius et al. (2014), section 4.1.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from recommender_core.errors import Finding
from recommender_core.models.random_draws import sample
from recommender_core.models.rating.settings import AnchorSettings

ANCHOR = "anchor"
"""A hypothesis uses this name for the factor whose levels are the items' conditions."""
INITIAL = "initial"
"""The condition of the items that are rated first, so that the model can learn a person's taste."""
ACCURATE = "accurate"
CONTROL = "control"
HIGH_ARTIFICIAL = "high_artificial"
LOW_ARTIFICIAL = "low_artificial"
HIGH_PERTURBED = "high_perturbed"
LOW_PERTURBED = "low_perturbed"
FROM_PREDICTION = frozenset((ACCURATE, HIGH_PERTURBED, LOW_PERTURBED))
"""In these conditions, the value shown is worked out from the true prediction."""


class Anchor(NamedTuple):
    """An Anchor is an item with its condition, and with the prediction shown beside it."""

    item: str
    condition: str
    predicted: float
    """The model's true prediction, or 0 if none was needed."""
    shown: float | None
    """The value that is displayed, or None if nothing is."""
    unmet: bool = False
    """Whether the value left the rating scale, and was cut to fit."""


@dataclass(frozen=True)
class AnchorDealer:
    """An AnchorDealer gives each item a condition, and works out the value to show beside it."""

    scale: tuple[float, float]
    """The lowest and the highest rating."""
    high_range: tuple[float, float]
    """The range from which a high artificial value is drawn."""
    low_range: tuple[float, float]
    """The range from which a low artificial value is drawn."""
    perturbation: float
    """How far a perturbed value lies from the true prediction."""
    decimals: int
    """Every display gets the same rounded value, so that none is more precise than the number."""

    def deal_by_count(
        self, predictions: Mapping[str, float], counts: Mapping[str, int], rng: np.random.Generator
    ) -> list[Anchor]:
        """Pick as many of the predicted items for each condition as `counts` says.

        As in the paper of 2014, an item is perturbed only if the result stays on the scale,
        unless too few do. The anchored items come in random order, and then the controls.
        """
        candidates = _shuffled(list(predictions), rng)
        conditions = self._pick_items_to_perturb(candidates, predictions, counts)
        # They are shuffled again, since the items that did not fit would otherwise come first.
        left = (item for item in _shuffled(candidates, rng) if item not in conditions)
        for condition in (HIGH_ARTIFICIAL, LOW_ARTIFICIAL, ACCURATE):
            for _ in range(counts[condition]):
                conditions[next(left)] = condition
        anchors = [
            self._anchor(item, condition, predictions[item], rng)
            for item, condition in conditions.items()
        ]
        controls = [next(left) for _ in range(counts[CONTROL])]
        return _shuffled(anchors, rng) + [
            self._anchor(item, CONTROL, predictions[item], rng) for item in controls
        ]

    def deal_evenly(
        self,
        items: Sequence[str],
        predictions: Mapping[str, float],
        conditions: Sequence[str],
        rng: np.random.Generator,
    ) -> list[Anchor]:
        """Spread the conditions evenly over all these items, which keep their order.

        Chance alone gives an item its condition, even if the shifted value must then be cut.
        Raising only the items with room above them would confound the anchor with their worth.
        """
        rounds, rest = divmod(len(items), len(conditions))
        deck = list(conditions) * rounds + sample(conditions, rest, rng)
        return [
            self._anchor(item, condition, predictions.get(item, 0.0), rng)
            for item, condition in zip(items, sample(deck, len(deck), rng), strict=True)
        ]

    def _anchor(
        self, item: str, condition: str, predicted: float, rng: np.random.Generator
    ) -> Anchor:
        """Work out the value that an item shows in its condition."""
        if condition == CONTROL:
            return Anchor(item, condition, predicted, shown=None)
        if condition == HIGH_ARTIFICIAL:
            wanted = rng.uniform(*self.high_range)
        elif condition == LOW_ARTIFICIAL:
            wanted = rng.uniform(*self.low_range)
        else:
            wanted = predicted + self._shift(condition)
        lowest, highest = self.scale
        shown = float(min(max(wanted, lowest), highest))
        return Anchor(item, condition, predicted, round(shown, self.decimals), shown != wanted)

    def _shift(self, condition: str) -> float:
        shifts = {HIGH_PERTURBED: self.perturbation, LOW_PERTURBED: -self.perturbation}
        return shifts.get(condition, 0)

    def _pick_items_to_perturb(
        self, candidates: list[str], predictions: Mapping[str, float], counts: Mapping[str, int]
    ) -> dict[str, str]:
        """Return the condition of each item that is to be perturbed.

        It takes the first candidates that stay on the scale. Where too few do, it adds those that
        leave the scale by the least.
        """
        lowest, highest = self.scale

        def overshoot(item: str, condition: str) -> float:
            value = predictions[item] + self._shift(condition)
            return max(lowest - value, value - highest, 0)

        missing = {condition: counts[condition] for condition in (HIGH_PERTURBED, LOW_PERTURBED)}
        fitting = {
            condition: {item for item in candidates if overshoot(item, condition) == 0}
            for condition in missing
        }
        taken: dict[str, str] = {}
        for condition, other in ((HIGH_PERTURBED, LOW_PERTURBED), (LOW_PERTURBED, HIGH_PERTURBED)):
            # Of the items that fit both ways, leave the other direction as many as it needs.
            spare = len(fitting[other] - taken.keys()) - missing[other]
            for item in candidates:
                if not missing[condition]:
                    break
                if item in taken or item not in fitting[condition]:
                    continue
                if item in fitting[other] and missing[other]:
                    if spare <= 0:
                        continue
                    spare -= 1
                taken[item] = condition
                missing[condition] -= 1
        for condition, count in missing.items():
            untaken = [item for item in candidates if item not in taken]
            untaken.sort(key=partial(overshoot, condition=condition))
            taken.update(dict.fromkeys(untaken[:count], condition))
        return taken

    def range_problems(self) -> Iterator[Finding]:
        """Check that both ranges lie on the scale, the high one above the low one."""
        lowest, highest = self.scale
        ranges = {"high_range": self.high_range, "low_range": self.low_range}
        for setting, (start, end) in ranges.items():
            if not lowest <= start <= end <= highest:
                yield setting, f"Write [low, high] within {scale_in_words(self.scale)}."
        if self.high_range[0] < self.low_range[1]:
            yield "high_range", "It must lie above `low_range`."

    def perturbation_problems(self) -> Iterator[Finding]:
        """Check that a perturbed value can stay on the scale."""
        lowest, highest = self.scale
        if self.perturbation >= highest - lowest:
            yield "perturbation", f"Choose a shift smaller than {scale_in_words(self.scale)}."


Value = TypeVar("Value")


def _shuffled(values: list[Value], rng: np.random.Generator) -> list[Value]:
    return [values[index] for index in rng.permutation(len(values))]


def scale_in_words(scale: tuple[float, float]) -> str:
    return f"the scale, {scale[0]:g} to {scale[1]:g}"


def lopsided_anchors(settings: AnchorSettings, mean_rating: float) -> str | None:
    """Return a warning if one artificial anchor lies over twice as far from the mean as the other.

    A rating moves by a share of its distance to the anchor. So the nearer anchor moves it less,
    and anchoring that is the same in both directions looks one-sided.
    """
    if not (settings.high_artificial and settings.low_artificial):
        return None
    high = float(np.mean(settings.high_range))
    low = float(np.mean(settings.low_range))
    distances = (high - mean_rating, mean_rating - low)
    if not max(distances) > 2 * min(distances):
        return None
    return (
        f"The artificial anchors, about {high:g} and {low:g}, are lopsided around the mean rating "
        f"of {mean_rating:.2f}. Anchoring that is equally strong in both directions will look "
        "one-sided against the control ratings."
    )
