"""What a rehearsal assumes: the settings of a scenario file."""

from typing import Annotated, Literal

from pydantic import Field

from recommender_core.files.settings import Settings

Probability = Annotated[float, Field(ge=0, le=1)]
Where = dict[str, str]
"""Levels of factors and answers to single-choice questions. A person must match them all."""


class LossRates(Settings):
    """Each is a share of the people who get that far."""

    refusal: Probability = 0.005
    screened_out: Probability = 0.005
    failed_comprehension: Probability = 0.005
    dropout: Probability = 0.02
    failed_attention: Probability = 0.01


class Dropout(Settings):
    """Replaces the general rate for some people. The last entry that matches counts."""

    where: Where = Field(min_length=1)
    rate: Probability


class Effect(Settings):
    """Moves a number by `d` within-cell SDs, or a share by `d`; with `per`, per SD of a score."""

    outcome: str
    d: float = Field(ge=-3, le=3)
    where: Where = {}
    per: str | None = None
    option: str | None = None
    """The answer to a single-choice question whose share moves."""


class Scale(Settings):
    """A score or a numeric answer before any effect."""

    mean: float | None = None
    sd: float | None = Field(None, ge=0.001)
    alpha: float | None = Field(None, ge=0.05, le=0.99)


class Scenario(Settings):
    """What is left out takes the defaults of defaults.py."""

    format: Literal[1] = 1
    arrivals_per_hour: float = Field(60, ge=0.1, le=100_000)
    outcome_correlation: Probability = 0.6
    repeat_correlation: float = Field(0.5, ge=0, le=0.99)
    ranking_noise: float = Field(0.5, ge=0, le=100)
    rating_sd: float | None = Field(None, gt=0, le=200)
    anchoring_sd: float = Field(0.15, ge=0, le=0.5)
    rates: LossRates = LossRates()
    dropouts: tuple[Dropout, ...] = Field((), max_length=200)
    effects: tuple[Effect, ...] = Field((), max_length=200)
    anchoring: dict[str, Annotated[float, Field(ge=0, le=0.95)]] = {}
    scales: dict[str, Scale] = {}
    shares: dict[str, dict[str, Probability]] = {}
