"""What is recorded of how people work, when that earns a flag, and which flags exclude."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recommender_core.files.names import Distinct, OneOrMore
from recommender_core.files.settings import Settings

Flag = Literal["speeding", "straight_lining", "away", "pasted"]
_RECORDED: tuple[Flag, ...] = ("away", "pasted")


class Quality(Settings):
    record: bool = True
    """Note, per page, the time out of focus and how much was pasted. The consent page says so."""
    speeding: float = Field(0.33, gt=0, lt=1)
    """Flag whoever took less than this share of the median time of their cell."""
    straight_lining: int = Field(10, ge=3, le=200)
    """Flag whoever gave so many equal Likert answers or ratings in a row on one page."""
    away: float = Field(120, gt=0)
    """Flag whoever had the study out of focus for so many seconds in all."""
    pasted: int = Field(20, ge=1)
    """Flag whoever pasted so many characters in all."""
    exclude: Annotated[tuple[Flag, ...], Distinct, OneOrMore] = ()
    """The flags that leave a person out of the analysis. They count from the next arrival."""

    @model_validator(mode="after")
    def _rules_have_their_data(self) -> Self:
        for flag in () if self.record else _RECORDED:
            if flag in self.exclude or getattr(self, flag) != Quality.model_fields[flag].default:
                raise ValueError(f"The flag `{flag}` needs record = true.")
        return self

    @property
    def rules(self) -> dict[Flag, str]:
        """In words, for each flag that this study can raise."""
        rules: dict[Flag, str] = {
            "speeding": f"took less than {100 * self.speeding:g}% of their cell's median time",
            "straight_lining": f"gave {self.straight_lining} or more equal answers in a row",
            "away": f"had the study out of focus for {self.away:g} seconds or more",
            "pasted": f"pasted {self.pasted} characters or more",
        }
        return {flag: rule for flag, rule in rules.items() if self.record or flag not in _RECORDED}
