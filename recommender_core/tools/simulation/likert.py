"""Likert answers whose score has a given mean, SD and Cronbach's alpha.

An answer is a normal variable, rounded and cut to the scale. Rounding and cutting would shrink
every effect, so the variable's parameters are solved for by quadrature.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr

from recommender_core.tools.simulation.occasions import Floats

_NODES = np.linspace(-5, 5, 61)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
PERSON_SHARE = 0.35
"""Of the true variance in a scale asked once per recommendation; the rest is the item's."""


@dataclass(frozen=True)
class Shape:
    points: int
    items: int
    repeats: int
    """Over how many answers to the scale a person's score is averaged."""

    @property
    def person_share(self) -> float:
        return PERSON_SHARE if self.repeats > 1 else 1.0


def _expected(points: int, centre: Floats, sd: float) -> tuple[Floats, Floats]:
    """The mean and variance of a normal variable after rounding and cutting."""
    steps = np.arange(1, points)
    above = ndtr((centre[..., None] - steps - 0.5) / sd)
    mean = 1 + above.sum(-1)
    return mean, 1 + above @ (2 * steps + 1) - mean**2


@dataclass(frozen=True)
class LikertScale:
    shape: Shape
    centre: float
    spread: float
    noise: float

    def moments(self) -> tuple[float, float, float]:
        """The score's mean and SD, and the correlation of two items."""
        shape = self.shape
        true = self._true(_NODES[:, None], _NODES[None, :])
        answer, error = _expected(shape.points, self.centre + true, self.noise)
        by_person = answer @ _WEIGHTS
        mean = by_person @ _WEIGHTS
        between = (by_person - mean) ** 2 @ _WEIGHTS
        within = (answer - by_person[:, None]) ** 2 @ _WEIGHTS @ _WEIGHTS
        unexplained = max(error @ _WEIGHTS @ _WEIGHTS, 1e-12)
        variance = between + (within + unexplained / shape.items) / shape.repeats
        return mean, np.sqrt(variance), (between + within) / (between + within + unexplained)

    def _true(self, person: Floats, occasion: Floats) -> Floats:
        share = self.shape.person_share
        return self.spread * (np.sqrt(share) * person + np.sqrt(1 - share) * occasion)

    def draw(self, trait: Floats, d: Floats, rng: np.random.Generator) -> Floats:
        """Keyed answers by occasion and item, with the expected score moved by d SDs."""
        true = np.interp(d, *_centres(self)) + self.spread * trait
        raw = true[:, None] + rng.normal(0, self.noise, (len(trait), self.shape.items))
        return np.clip(np.rint(raw), 1, self.shape.points)


@cache
def _centres(scale: LikertScale) -> tuple[Floats, Floats]:
    """Effect sizes, and the centres that give them."""
    total = float(np.hypot(scale.spread, scale.noise))
    reach = scale.shape.points + 3 * total
    centres = scale.centre + np.linspace(-reach, reach, 801)
    mean, sd, _ = scale.moments()
    return (_expected(scale.shape.points, centres, total)[0] - mean) / sd, centres


@cache
def calibrate(shape: Shape, mean: float, sd: float, alpha: float) -> LikertScale:
    """The scale that comes nearest. A single item has no alpha, so it gets the reliability."""
    correlation = alpha / (shape.items - (shape.items - 1) * alpha)

    def misses(parameters: Floats) -> list[float]:
        got = LikertScale(shape, *parameters).moments()
        return [(got[0] - mean) / sd, got[1] / sd - 1, got[2] - correlation]

    limit = 10 * shape.points
    bounds = [-limit, 0.01, 0.1], [limit] * 3
    start = np.clip([mean, sd, sd / 2], *bounds)
    return LikertScale(shape, *map(float, least_squares(misses, start, bounds=bounds).x))
