"""Define the settings of a scenario file, which says what a simulation assumes."""

from typing import Annotated, Literal

from pydantic import Field

from recommender_core.files.settings import Settings

Probability = Annotated[float, Field(ge=0, le=1)]
Source = Literal["smallest", "published"]
"""A Source says where the effects come from that a scenario file leaves open."""
Where = dict[str, str]
"""Levels of factors and answers to single-choice questions. A person must match them all."""


class LossRates(Settings):
    """LossRates say how many people are lost, each as a share of those who get that far."""

    refusal: Probability = 0.005
    screened_out: Probability = 0.005
    failed_comprehension: Probability = 0.005
    dropout: Probability = 0.02
    failed_attention: Probability = 0.01


class Dropout(Settings):
    """A Dropout gives some people a dropout rate of their own. The last one that matches counts."""

    where: Where = Field(min_length=1)
    rate: Probability


class Effect(Settings):
    """An Effect moves an outcome for the people who match `where`."""

    outcome: str
    d: float = Field(ge=-3, le=3)
    """The shift, in within-cell SDs for a number, and as a difference for a share."""
    where: Where = {}
    per: str | None = None
    """Another measure, or `round`. If one is named, `d` is a slope per SD of it."""
    option: str | None = None
    """The answer to a single-choice question whose share moves."""


class ScaleAssumptions(Settings):
    """These settings give the distribution of a score or a numeric answer before any effect."""

    mean: float | None = None
    sd: float | None = Field(None, ge=0.001)
    alpha: float | None = Field(None, ge=0.05, le=0.99)
    """Cronbach's alpha."""


class Scenario(Settings):
    """A Scenario holds all that a simulation assumes. docs/rehearsal.md explains each key.

    The defaults that depend on the study are filled in by `defaults.with_defaults`.
    """

    format: Literal[1] = 1
    arrivals_per_hour: float = Field(60, ge=0.1, le=100_000)
    outcome_correlation: Probability = 0.6
    repeat_correlation: float = Field(0.5, ge=0, le=0.99)
    trend_sd: float | None = Field(None, ge=0, le=1)
    """How much people differ in their slopes on the round. Only a study with rounds has it."""
    ranking_noise: float = Field(0.5, ge=0, le=100)
    rating_sd: float | None = Field(None, gt=0, le=200)
    anchoring_sd: float = Field(0.15, ge=0, le=0.5)
    rates: LossRates = LossRates()
    dropouts: tuple[Dropout, ...] = Field((), max_length=200)
    effects: tuple[Effect, ...] = Field((), max_length=200)
    power_for: dict[str, Annotated[float, Field(ge=-3, le=3)]] = {}
    """The size that `power` gives each hypothesis for which `effects` can plant nothing."""
    anchoring: dict[str, Annotated[float, Field(ge=0, le=0.95)]] = {}
    scales: dict[str, ScaleAssumptions] = {}
    shares: dict[str, dict[str, Probability]] = {}
