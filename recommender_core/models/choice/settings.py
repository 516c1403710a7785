"""The [training] and [debiasing] sections of study.toml."""

from typing import Literal

from pydantic import Field

from recommender_core.files.settings import Settings

Centre = Literal["midpoint", "population"]
MIN_FOLD_IN_PENALTY, MAX_PENALTY = 1e-3, 10_000
MAX_TUNING_SHARE = 0.5


class TrainingSettings(Settings):
    """Each penalty multiplies half the squared norm, beside the summed loss."""

    dimensions: int = Field(32, ge=1, le=256)
    embedding_penalty: float = Field(7.0, gt=0, le=MAX_PENALTY)
    intercept_penalty: float = Field(2.0, gt=0, le=MAX_PENALTY)
    group_penalty: float = Field(1.0, gt=0, le=MAX_PENALTY)
    sharpening: float = Field(0.5, ge=0, le=2)
    """After the fit, moves weight from weak dimensions to strong ones. With 0 the fit stays."""
    tuning_share: float = Field(0.0, ge=0, le=MAX_TUNING_SHARE)
    """The share of users on whom `tune` chose these values, and whom `evaluate` never scores."""


class DebiasingSettings(Settings):
    """What a de-biasing method is given. The defaults are those of format 1's [debiasing]."""

    method: str = Field("deconfounding", pattern=r"^[a-z][a-z0-9_]*$", max_length=40)
    centre: Centre = "midpoint"
    fold_in_penalty: float | None = Field(None, ge=MIN_FOLD_IN_PENALTY, le=MAX_PENALTY)
    """By default the one found in training, which makes new embeddings as long as trained ones."""
