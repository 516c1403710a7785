"""Which prediction each item is shown with: Adomavicius et al. (2014), section 4.1."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from recommender_core.models.rating.settings import AnchorSettings

INITIAL, ACCURATE, CONTROL = "initial", "accurate", "control"
HIGH_ARTIFICIAL, LOW_ARTIFICIAL = "high_artificial", "low_artificial"
HIGH_PERTURBED, LOW_PERTURBED = "high_perturbed", "low_perturbed"


class Anchor(NamedTuple):
    item: str
    condition: str
    predicted: float
    shown: float | None
    unmet: bool = False
    """The perturbed value left the scale, and was cut to fit."""


def plan_anchors(
    predictions: Mapping[str, float],
    settings: AnchorSettings,
    scale: tuple[float, float],
    decimals: int,
    rng: np.random.Generator,
) -> list[Anchor]:
    """The anchored items in random order, and then the controls."""
    items = list(predictions)
    free = [items[index] for index in rng.permutation(len(items))]
    perturbed = _perturbed(free, predictions, settings, scale)
    anchors = []
    for item, (condition, shift) in perturbed.items():
        wanted = predictions[item] + shift
        shown = min(max(wanted, scale[0]), scale[1])
        anchors.append(Anchor(item, condition, predictions[item], shown, shown != wanted))
    # Shuffled again: what the search passed over would otherwise come first.
    left = iter(free[i] for i in rng.permutation(len(free)) if free[i] not in perturbed)
    ranges = {HIGH_ARTIFICIAL: settings.high_range, LOW_ARTIFICIAL: settings.low_range}
    for condition in (HIGH_ARTIFICIAL, LOW_ARTIFICIAL, ACCURATE):
        for _ in range(getattr(settings, condition)):
            item = next(left)
            shown = rng.uniform(*ranges[condition]) if condition in ranges else predictions[item]
            anchors.append(Anchor(item, condition, predictions[item], shown))
    # Every display gets the same rounded value, so none is more precise than the number.
    shuffled = [anchors[index] for index in rng.permutation(len(anchors))]
    plan = [a._replace(shown=round(float(a.shown or 0), decimals)) for a in shuffled]
    controls = [next(left) for _ in range(settings.control)]
    return plan + [Anchor(item, CONTROL, predictions[item], None) for item in controls]


def _perturbed(
    free: list[str],
    predictions: Mapping[str, float],
    settings: AnchorSettings,
    scale: tuple[float, float],
) -> dict[str, tuple[str, float]]:
    """Items at random among those that fit; where too few do, those that come nearest."""
    shifts = {HIGH_PERTURBED: settings.perturbation, LOW_PERTURBED: -settings.perturbation}

    def excess(item: str, condition: str) -> float:
        value = predictions[item] + shifts[condition]
        return max(scale[0] - value, value - scale[1], 0)

    wanted = {condition: getattr(settings, condition) for condition in shifts}
    fitting = {c: {item for item in free if not excess(item, c)} for c in shifts}
    taken: dict[str, str] = {}
    for condition, other in (tuple(shifts), tuple(shifts)[::-1]):
        # Of the items that fit both ways, leave the other direction as many as it needs.
        spare = len(fitting[other] - taken.keys()) - wanted[other]
        for item in free:
            if wanted[condition] and item in fitting[condition] and item not in taken:
                if item in fitting[other] and wanted[other] and (spare := spare - 1) < 0:
                    continue
                taken[item] = condition
                wanted[condition] -= 1
    for condition, count in wanted.items():
        nearest = sorted((excess(i, condition), n, i) for n, i in enumerate(free) if i not in taken)
        taken |= {item: condition for *_, item in nearest[:count]}
    return {item: (condition, shifts[condition]) for item, condition in taken.items()}


def lopsided_anchors(settings: AnchorSettings, mean_rating: float) -> str | None:
    """A warning if one artificial anchor lies over twice as far from the mean as the other.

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
