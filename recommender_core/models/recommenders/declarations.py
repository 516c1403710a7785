"""A study's recommenders as it declares them."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from recommender_core.files.names import Wording
from recommender_core.files.settings import Settings


class Rerank(Settings):
    type: Literal["diversity", "long_tail", "calibration"]
    weight: float = Field(0.5, ge=0, le=1)
    """0 keeps the recommender's list, and 1 pursues the re-ranker's aim alone."""
    candidates: int = Field(50, ge=2, le=1000)
    """How many of the recommender's best items the list is filled from."""
    on: Literal["genres", "popularity"] | None = None
    """By default, diversity is under the model and calibration on genres, where there are any."""

    @model_validator(mode="after")
    def _suits_the_type(self) -> Self:
        if self.type == "long_tail" and self.on == "genres":
            raise ValueError("`long_tail` works on popularity. Remove `on`.")
        if self.type == "diversity" and self.on == "popularity":
            raise ValueError('`diversity` works on the model, or with on = "genres". Change `on`.')
        return self


class RecommenderSpec(Settings):
    type: str
    """Built in, or "plugins/FILE.py:FUNCTION"."""
    settings: dict[str, JsonValue] = {}
    """Validated by the recommender itself."""
    rerank: Rerank | None = None
    debrief: Wording = {}
    """What the debrief tells those who met it."""


class Recommending(Settings):
    """The section [recommending]: rules that hold for all recommenders of a study."""

    popularity: Literal["met", "liked"] = "met"
    """An item's popularity is how many people met it. With "liked" it is how well they liked it."""
    exclude_own_items: bool = True
    """Nobody is recommended an item that they picked or rated."""
    centre: Literal["midpoint", "population"] = "population"
    """The centre of every `debias` that names none."""
    separate_repeats: bool = True
    """A repeat of a block does not learn from the block's other repeats."""


UNSTATED_RULES = Recommending(
    popularity="liked", exclude_own_items=False, centre="midpoint", separate_repeats=False
)
"""How a stored plan ran that states no rules, as those of recstudy 0.2.0 do."""
