"""A comparison on a measure, declared once for the simulator, power and the report."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from recommender_core.files.names import Distinct, Name, OneOrMore, Option
from recommender_core.files.settings import Settings

MeasureName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
"""A scored questionnaire, a question, or STEP.MEASURE."""


class Hypothesis(Settings):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)]
    outcome: MeasureName
    compare: dict[Name, Annotated[tuple[Option, Option], Distinct]] = Field({}, max_length=2)
    """First level minus second. With two factors, the difference of those differences."""
    expect: Literal["different", "greater", "less", "equivalent"] = "different"
    smallest_effect: float | None = Field(None, gt=0, le=3)
    """In SDs, which for a time are those of its logarithm, or as a difference of shares."""
    covariates: Annotated[tuple[MeasureName, ...], Distinct, OneOrMore] = ()
    through: MeasureName | None = None
    """A mediator."""
    log_times: bool = True
    """Whether times are tested as logarithms, be they outcome, mediator or covariate."""

    @property
    def measures(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.outcome, *self.covariates, self.through)))

    @model_validator(mode="after")
    def _can_be_tested(self) -> Self:
        if self.expect == "equivalent" and self.smallest_effect is None:
            raise ValueError('"equivalent" needs `smallest_effect`, the bound of the equivalence.')
        if self.outcome in (*self.covariates, self.through):
            raise ValueError(f"`{self.outcome}` is the outcome, so it cannot also explain it.")
        if self.through in self.covariates:
            raise ValueError(f"`{self.through}` is the mediator. Take it out of `covariates`.")
        return self
