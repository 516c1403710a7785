"""What a hypothesis is tested on."""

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
    """The values of one outcome.

    `rows` has the columns `person`, `value`, one per factor, and one per covariate and for the
    mediator, named by `column_for`. Where they apply, it also has `item` (for answers per
    item), `repeat` (the place in a within-subject order), and `position` or `list_position` (the
    place of an item or a list on the page). What a person skipped has a row whose value is NaN.
    Picks have a row per option shown, with the value 1 or 0, its `position`, and a `choice_set`
    that is distinct within a person.
    """

    type: Literal["number", "binary", "choice", "pick"]
    factors: Mapping[str, Sequence[str]]
    """The levels of every factor that varies among the rows. Its cells count equally."""
    rows: pd.DataFrame
    options: Sequence[str] = ()
    """The answers to a single-choice question."""
    caveats: Sequence[str] = ()
    """What was decided in choosing these rows."""
    times: Mapping[str, float] = field(default_factory=dict)
    """The columns that hold seconds, each with the least that a value counts as on a log scale."""
    mirrored: bool = False
    """Whether one answer was stored for both of two lists, once as given and once reversed."""


def column_for(name: str) -> str:
    """A question that is named like a column of `rows` must not displace it."""
    return f"{name} (answer)" if name in _OWN_COLUMNS else name


def compared_column(name: str, factors: Container[str]) -> str:
    """The column of something that a hypothesis compares: a factor, or else a question."""
    return name if name in factors else column_for(name)
