"""Define a hypothesis, which a study declares once for the simulator, power and the report."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from recommender_core.files.settings import Distinct, Name, OneOrMore, Option, Settings

MeasureName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
"""A measure goes by the name of a scored questionnaire or a question, or as STEP.MEASURE."""


class Hypothesis(Settings):
    """A Hypothesis compares the levels of one or two factors on one measure."""

    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)]
    outcome: MeasureName
    """The outcome is a scored questionnaire, a question, or STEP.MEASURE."""
    compare: dict[Name, Annotated[tuple[Option, Option], Distinct]] = Field({}, max_length=2)
    """The effect is the factor's first level minus its second. With two factors, it is the
    difference of those differences."""
    expect: Literal["different", "greater", "less", "equivalent"] = "different"
    """`greater` and `less` make the test one-sided, and `equivalent` tests for equivalence."""
    smallest_effect: float | None = Field(None, gt=0, le=3)
    """The smallest effect of interest is given in SDs, which for a time are those of its
    logarithm, or as a difference of shares."""
    covariates: Annotated[tuple[MeasureName, ...], Distinct, OneOrMore] = ()
    """The test adjusts for these measures."""
    through: MeasureName | None = None
    """If a mediator is named here, the hypothesis is about the indirect effect."""
    log_times: bool = True
    """If true, times are tested as logarithms, be they outcome, mediator or covariate."""

    @property
    def measures(self) -> tuple[str, ...]:
        """Return the names of the outcome, the covariates and any mediator."""
        if self.through is None:
            return (self.outcome, *self.covariates)
        return (self.outcome, *self.covariates, self.through)

    @model_validator(mode="after")
    def _check_that_it_can_be_tested(self) -> Self:
        if self.expect == "equivalent" and self.smallest_effect is None:
            raise ValueError('"equivalent" needs `smallest_effect`, the bound of the equivalence.')
        if self.outcome in (*self.covariates, self.through):
            raise ValueError(f"`{self.outcome}` is the outcome, so it cannot also explain it.")
        if self.through in self.covariates:
            raise ValueError(f"`{self.through}` is the mediator. Take it out of `covariates`.")
        return self
