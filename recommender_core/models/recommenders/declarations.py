"""Define what study.toml says under [recommenders] and [recommending]."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from recommender_core.files.settings import Settings, Wording
from recommender_core.models.recommenders.answer_settings import (
    FromAnswer,
    number_or_answer,
    questions_in,
)
from recommender_core.models.recommenders.filters import Only


class Rerank(Settings):
    """A re-ranker reorders a recommender's best items for an aim other than relevance."""

    type: Literal["diversity", "long_tail", "calibration"]
    weight: Annotated[float | FromAnswer, number_or_answer(float, 0, 1)] = 0.5
    """0 keeps the recommender's list, and 1 pursues the re-ranker's aim alone."""
    candidates: Annotated[int | FromAnswer, number_or_answer(int, 2, 1000)] = 50
    """The list is filled from so many of the recommender's best items."""
    on: Literal["genres", "popularity"] | None = None
    """By default, diversity is under the model and calibration on genres, where there are any."""

    @property
    def can_reorder(self) -> bool:
        """Tell whether the weight is above 0, or is an answer that may be."""
        return self.weight != 0

    @model_validator(mode="after")
    def _check_that_on_suits_the_type(self) -> Self:
        if self.type == "long_tail" and self.on == "genres":
            raise ValueError("`long_tail` works on popularity. Remove `on`.")
        if self.type == "diversity" and self.on == "popularity":
            raise ValueError('`diversity` works on the model, or with on = "genres". Change `on`.')
        return self


class RecommenderSpec(Settings):
    """A RecommenderSpec is one recommender as the study declares it."""

    type: str
    """This is a built-in type, or "plugins/FILE.py:FUNCTION" for a plug-in."""
    settings: dict[str, JsonValue] = {}
    """These are the recommender's other keys, which its type validates."""
    only: Only = {}
    """The recommender lists only the items that pass this filter."""
    rerank: Rerank | None = None
    debrief: Wording = {}
    """The debrief shows this text to the participants who met the recommender."""


Specs = Mapping[str, RecommenderSpec]
"""Specs holds a study's recommenders by their names."""


def answers_read(spec: RecommenderSpec) -> set[str]:
    """Return the questions whose answers the recommender's settings, filter or re-ranker take."""
    parts = (spec.settings, spec.only, spec.rerank)
    return {question for part in parts for _, question in questions_in(part)}


class Recommending(Settings):
    """The section [recommending] holds the rules for all recommenders of a study."""

    popularity: Literal["met", "liked"] = "met"
    """An item's popularity is how many people met it. With "liked" it is how well they liked it."""
    exclude_own_items: bool = True
    """Nobody is recommended an item that they picked, rated, liked or disliked."""
    centre: Literal["midpoint", "population"] = "population"
    """Every `debias` that names no centre takes this one."""
    separate_repeats: bool = True
    """A repeat of a block does not learn from the block's other repeats."""
    plugin_seconds: float = Field(60, ge=0.1, le=900)
    """A plug-in is stopped after so many seconds for one call, and its participant is paused."""
