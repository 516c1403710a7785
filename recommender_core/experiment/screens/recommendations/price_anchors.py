"""The predicted rating beside each item that is priced: true, perturbed, artificial or none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import (
    ACCURATE,
    CONTROL,
    HIGH_ARTIFICIAL,
    HIGH_PERTURBED,
    LOW_ARTIFICIAL,
    LOW_PERTURBED,
    Anchor,
)
from recommender_core.experiment.screens.rating_displays import showing
from recommender_core.files.names import Distinct, OneOrMore
from recommender_core.models.choice.choice_sets import sample
from recommender_core.models.rating.settings import AnchorName, RatingTask

ANCHOR = "anchor"
"""What a hypothesis calls the items' conditions."""


class PriceAnchors(showing.ShowingSettings):
    anchors: Annotated[tuple[AnchorName, ...], Distinct, OneOrMore] = ()
    """Dealt evenly over the items. With only a `display`, every item gets its true prediction."""
    high_range: tuple[float, float] | None = None
    """By default from 5/8 to 7/8 of the rating scale."""
    low_range: tuple[float, float] | None = None
    """By default from 1/8 to 3/8 of it."""
    perturbation: float = Field(1, gt=0)

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.anchors or ((ACCURATE,) if "display" in self.model_fields_set else ())

    @property
    def shows_ratings(self) -> bool:
        return bool(set(self.conditions) - {CONTROL})

    @property
    def needs_predictions(self) -> bool:
        return bool(set(self.conditions) & {ACCURATE, HIGH_PERTURBED, LOW_PERTURBED})

    @property
    def alters_ratings(self) -> bool:
        return bool(set(self.conditions) - {ACCURATE, CONTROL})

    @property
    def idle_settings(self) -> list[str]:
        """Those that are given, although no item's condition uses them."""
        conditions = set(self.conditions)
        users = dict.fromkeys(showing.ShowingSettings.model_fields, conditions - {CONTROL}) | {
            "high_range": {HIGH_ARTIFICIAL},
            "low_range": {LOW_ARTIFICIAL},
            "perturbation": {HIGH_PERTURBED, LOW_PERTURBED},
        }
        return [
            key for key in users if key in self.model_fields_set and not users[key] & conditions
        ]

    def ranges(self, task: RatingTask) -> dict[str, tuple[float, float]]:
        eighth = (task.maximum - task.minimum) / 8
        high = self.high_range or (task.maximum - 3 * eighth, task.maximum - eighth)
        low = self.low_range or (task.minimum + eighth, task.minimum + 3 * eighth)
        return {HIGH_ARTIFICIAL: high, LOW_ARTIFICIAL: low}


def deal_anchors(
    items: Sequence[str],
    predictions: Mapping[str, float],
    settings: PriceAnchors,
    task: RatingTask,
    rng: np.random.Generator,
) -> list[Anchor]:
    """Chance alone gives an item its condition, even if the shifted value must then be cut.

    Raising only the items with room above them would confound the anchor with their worth.
    """
    conditions = settings.conditions or (CONTROL,)
    rounds, rest = divmod(len(items), len(conditions))
    deck = [*conditions * rounds, *sample(conditions, rest, rng)]
    ranges = settings.ranges(task)
    shifts = {HIGH_PERTURBED: settings.perturbation, LOW_PERTURBED: -settings.perturbation}
    anchors = []
    for item, condition in zip(items, sample(deck, len(deck), rng), strict=True):
        predicted = predictions.get(item, 0.0)
        if condition == CONTROL:
            anchors.append(Anchor(item, condition, predicted, None))
            continue
        if condition in ranges:
            wanted = float(rng.uniform(*ranges[condition]))
        else:
            wanted = predicted + shifts.get(condition, 0)
        shown = min(max(wanted, task.minimum), task.maximum)
        rounded = round(shown, settings.decimals)
        anchors.append(Anchor(item, condition, predicted, rounded, unmet=shown != wanted))
    return anchors


def anchor_problems(settings: PriceAnchors, task: RatingTask) -> Iterator[Finding]:
    scale = showing.scale_in_words(task)
    high, low = settings.ranges(task).values()
    for key, (start, end) in (("high_range", high), ("low_range", low)):
        if not task.minimum <= start <= end <= task.maximum:
            yield key, f"Write [low, high] within {scale}."
    if high[0] < low[1]:
        yield "high_range", "It must lie above `low_range`."
    is_perturbed = {HIGH_PERTURBED, LOW_PERTURBED} & set(settings.conditions)
    if is_perturbed and settings.perturbation >= task.maximum - task.minimum:
        yield "perturbation", f"Choose a shift smaller than {scale}."
