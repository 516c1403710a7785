"""Define a hypothesis, which a study declares once for the simulator, power and the report."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from recommender_core.files.settings import Distinct, Name, OneOrMore, Option, Settings

if TYPE_CHECKING:
    from recommender_core.experiment.plan.plan import Plan

MeasureName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
"""A measure goes by the name of a scored questionnaire or a question, or as STEP.MEASURE."""
ComparedLevels = Annotated[tuple[Option, ...], Field(min_length=2), Distinct]
MOST_PAIRS = 500


def has_too_many_pairs(compare: Mapping[str, Sequence[str]]) -> bool:
    """Tell whether an omnibus test of these levels would be followed by more than MOST_PAIRS."""
    return math.prod(math.comb(len(levels), 2) for levels in compare.values()) > MOST_PAIRS


class Hypothesis(Settings):
    """A Hypothesis is about one measure: how it differs by level, or changes with a number."""

    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)]
    outcome: MeasureName
    """The outcome is a scored questionnaire, a question, or STEP.MEASURE."""
    compare: dict[Name, ComparedLevels] = Field({}, max_length=2)
    """The effect is the factor's first level minus its second. With two factors, it is the
    difference of those differences. Three or more levels get one omnibus test, followed by
    corrected pairs. A single-choice question can stand in for a factor."""
    slope: MeasureName | None = None
    """The effect is the outcome's change per unit of this score, numeric question or measure, or
    per `round`. With `compare`, it is the first level's slope minus the second's."""
    expect: Literal["different", "greater", "less", "equivalent"] = "different"
    """`greater` and `less` make the test one-sided, and `equivalent` tests for equivalence."""
    smallest_effect: float | None = Field(None, gt=0, le=3)
    """The smallest effect of interest is given in SDs, which for a time are those of its
    logarithm, or as a difference of shares. For a slope it is the change per SD of `slope`, and for
    an omnibus test the gap between the highest and the lowest level."""
    covariates: Annotated[tuple[MeasureName, ...], Distinct, OneOrMore] = ()
    """The test adjusts for these measures."""
    through: MeasureName | None = None
    """If a mediator is named here, the hypothesis is about the indirect effect."""
    log_times: bool = True
    """If true, times are tested as logarithms, whatever their part in the test."""

    @property
    def predictors(self) -> tuple[str, ...]:
        """Return the names of the covariates, and of the mediator or the number of a slope."""
        return (*self.covariates, *filter(None, (self.through, self.slope)))

    @property
    def measures(self) -> tuple[str, ...]:
        """Return the names of the outcome and its predictors."""
        return (self.outcome, *self.predictors)

    @property
    def is_omnibus(self) -> bool:
        """Tell whether three or more levels of a factor are compared at once."""
        return any(len(levels) > 2 for levels in self.compare.values())

    @property
    def pairs(self) -> list[dict[str, tuple[str, str]]]:
        """Return every comparison of two levels of each factor that `compare` contains."""
        per_factor = [combinations(levels, 2) for levels in self.compare.values()]
        return [dict(zip(self.compare, pairs, strict=True)) for pairs in product(*per_factor)]

    @model_validator(mode="after")
    def _check_that_it_can_be_tested(self) -> Self:
        if self.expect == "equivalent" and self.smallest_effect is None:
            raise ValueError('"equivalent" needs `smallest_effect`, the bound of the equivalence.')
        if self.outcome in self.predictors:
            raise ValueError(f"`{self.outcome}` is the outcome, so it cannot also explain it.")
        if self.through in self.covariates:
            raise ValueError(f"`{self.through}` is the mediator. Take it out of `covariates`.")
        if self.slope in self.covariates:
            raise ValueError(f"`{self.slope}` has the slope. Take it out of `covariates`.")
        if self.slope and self.through:
            raise ValueError("Give `slope` or `through`. For both, fit a path model in lavaan.")
        return self

    @model_validator(mode="after")
    def _check_omnibus_test(self) -> Self:
        if not self.is_omnibus:
            return self
        cause = "Three or more levels get an omnibus test"
        if self.expect != "different":
            raise ValueError(f"{cause}, which has no direction. Remove `expect`, or compare two.")
        if self.through:
            raise ValueError(f"{cause}, which has no mediator. Remove `through`, or compare two.")
        if has_too_many_pairs(self.compare):
            raise ValueError(f"{cause}, which may have {MOST_PAIRS} pairs. Compare fewer levels.")
        return self


def is_trend(hypothesis: Hypothesis, plan: "Plan") -> bool:
    """Tell whether the slope is on the round. Without rounds, a question may have that name."""
    return hypothesis.slope == "round" and plan.has_rounds


def recorded_measures(hypothesis: Hypothesis, plan: "Plan") -> tuple[str, ...]:
    """Return the names of the outcome and its predictors, without the round of a trend."""
    if is_trend(hypothesis, plan):
        return (hypothesis.outcome, *hypothesis.covariates)
    return hypothesis.measures
