"""Define the table of values that a hypothesis is tested on."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

_OWN_COLUMNS = {
    *("person", "participant", "measure", "step", "repeat", "list", "item", "position"),
    *("value", "choice_set", "list_position", "simulated"),
    *("recommender", "intervention", "display", "anchor"),
}


@dataclass(frozen=True)
class Observations:
    """Observations holds the values of one outcome, with what a test must know about them.

    `rows` has the columns `person`, `value`, one per factor, and one for each of the hypothesis's
    predictors, named by `column_for`. Where they apply, it also has `item` (for answers per
    item), `repeat` (the place in a within-subject order), and `position` or `list_position` (the
    place of an item or a list on the page). What a person skipped has a row whose value is NaN.
    Picks have a row per option shown, with the value 1 or 0, its `position`, and a `choice_set`
    that is distinct within a person.
    """

    type: Literal["number", "binary", "choice", "pick"]
    factors: Mapping[str, Sequence[str]]
    """This lists the levels of every factor that varies among the rows. Cells count equally."""
    rows: pd.DataFrame
    options: Sequence[str] = ()
    """These are the possible answers, if the outcome is a single-choice question."""
    caveats: Sequence[str] = ()
    """These sentences tell the reader what was decided in choosing the rows."""
    times: Mapping[str, float] = field(default_factory=dict)
    """This maps each column of seconds to the least that a value counts as on a log scale."""
    mirrored: bool = False
    """This is set if one answer was stored for both of two lists, as given and reversed."""
    is_trend: bool = False
    """This is set if the number of the slope is the round. That slope is taken within people."""


def column_for(name: str) -> str:
    """Return the column for a question, so that one named "item", say, displaces no column."""
    return f"{name} (answer)" if name in _OWN_COLUMNS else name


def compared_column(name: str, factors: Container[str]) -> str:
    """Return the column of what a hypothesis compares: a factor, or else a question."""
    return name if name in factors else column_for(name)
