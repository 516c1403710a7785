"""Define the settings of a rating study: its scale, its anchors and its displays."""

from functools import lru_cache
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from recommender_core.files.settings import Settings

AnchorName = Literal[
    "high_artificial", "low_artificial", "high_perturbed", "low_perturbed", "accurate", "control"
]

MAX_POINTS = 11


class RatingTask(Settings):
    """A RatingTask says how many items a participant rates, and on which scale."""

    initial: int = Field(50, ge=1, le=500)
    """A participant rates so many items before any prediction is shown."""
    per_page: int = Field(10, ge=1, le=100)
    minimum: float = Field(1, ge=-100, le=100)
    maximum: float = Field(5, ge=-100, le=100)
    step: float = Field(0.5, ge=0.01)
    ask_heard_before: bool = True

    @model_validator(mode="after")
    def _check_that_the_steps_fit(self) -> Self:
        steps = (self.maximum - self.minimum) / self.step
        if not 1 <= round(steps) < MAX_POINTS or abs(steps - round(steps)) > 1e-9:
            raise ValueError(
                f"`step` must lead from `minimum` to `maximum` in 1 to {MAX_POINTS - 1} steps."
            )
        return self

    @property
    def scale(self) -> tuple[float, float]:
        return self.minimum, self.maximum

    @property
    def points(self) -> list[float]:
        """Return every rating that can be given, from the lowest to the highest."""
        return list(_scale_points(self.minimum, self.maximum, self.step))


@lru_cache(maxsize=64, typed=True)
def _scale_points(minimum: float, maximum: float, step: float) -> tuple[float, ...]:
    steps = round((maximum - minimum) / step)
    return tuple(round(minimum + step * number, 6) for number in range(steps + 1))


class AnchorSettings(Settings):
    """AnchorSettings says how many items each condition gets, and how its shown value is made."""

    high_artificial: int = Field(5, ge=0, le=100)
    low_artificial: int = Field(5, ge=0, le=100)
    high_perturbed: int = Field(5, ge=0, le=100)
    low_perturbed: int = Field(5, ge=0, le=100)
    accurate: int = Field(5, ge=0, le=100)
    control: int = Field(5, ge=0, le=100)
    high_range: tuple[float, float] = (3.5, 4.5)
    low_range: tuple[float, float] = (1.5, 2.5)
    perturbation: float = Field(1, gt=0)
    per_page: int = Field(5, ge=1, le=100)

    @property
    def anchored(self) -> int:
        """Return how many items are shown with a value, which is all but the control items."""
        artificial = self.high_artificial + self.low_artificial
        return artificial + self.high_perturbed + self.low_perturbed + self.accurate

    @property
    def conditions(self) -> tuple[str, ...]:
        """Return the names of the conditions that get at least one item."""
        return tuple(name for name in get_args(AnchorName) if getattr(self, name))


class DisplaySettings(Settings):
    """DisplaySettings says how a predicted rating is turned into what a display shows."""

    half_width: float = Field(0.4, gt=0)
    threshold: float = 3
    decimals: int = Field(1, ge=0, le=3)
