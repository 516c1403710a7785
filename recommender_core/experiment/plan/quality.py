"""Define the rules that flag careless work, and say which flags exclude a participant."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recommender_core.files.settings import Distinct, OneOrMore, Settings

Flag = Literal["speeding", "straight_lining", "away", "pasted"]
_FLAGS_THAT_NEED_RECORDING: tuple[Flag, ...] = ("away", "pasted")


class Quality(Settings):
    """The section [quality] says what is recorded of how people work, and when it earns a flag."""

    record: bool = True
    """Note, per page, the time out of focus and how much was pasted. The consent page says so."""
    viewing: bool | None = None
    """Note which recommended items come into view and are opened. The consent page says so. By
    default this is done if people interact with the lists, or if a hypothesis needs it."""
    speeding: float = Field(0.33, gt=0, lt=1)
    """Flag whoever took less than this share of the median time of their cell."""
    straight_lining: int = Field(10, ge=3, le=200)
    """Flag whoever gave so many equal Likert answers or ratings in a row on one page."""
    away: float = Field(120, gt=0)
    """Flag whoever had the study out of focus for so many seconds in all."""
    pasted: int = Field(20, ge=1)
    """Flag whoever pasted so many characters in all."""
    exclude: Annotated[tuple[Flag, ...], Distinct, OneOrMore] = ()
    """These flags leave a person out of the analysis. An edit counts from the next arrival."""

    @model_validator(mode="after")
    def _check_that_flags_have_their_data(self) -> Self:
        if self.record:
            return self
        for flag in _FLAGS_THAT_NEED_RECORDING:
            has_own_limit = getattr(self, flag) != Quality.model_fields[flag].default
            if flag in self.exclude or has_own_limit:
                raise ValueError(f"The flag `{flag}` needs record = true.")
        return self

    @property
    def rules(self) -> dict[Flag, str]:
        """Return the rule in words, for each flag that this study can raise."""
        rules: dict[Flag, str] = {
            "speeding": f"took less than {100 * self.speeding:g}% of their cell's median time",
            "straight_lining": f"gave {self.straight_lining} or more equal answers in a row",
        }
        if self.record:
            rules["away"] = f"had the study out of focus for {self.away:g} seconds or more"
            rules["pasted"] = f"pasted {self.pasted} characters or more"
        return rules
