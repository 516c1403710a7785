"""Define what settings are built from: the base class, and the types of names and texts."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

Value = TypeVar("Value")
LANGUAGE_PATTERN = r"^[a-z]{2,3}(-[a-z0-9]{2,8})?$"


class Settings(BaseModel):
    """Settings is the base of every section of a study's TOML files.

    It is frozen, and it refuses unknown keys, so that a misspelt setting cannot pass for a default.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _refuse_repeats(values: tuple[Value, ...]) -> tuple[Value, ...]:
    if len(set(values)) < len(values):
        raise ValueError("Name each value once.")
    return values


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def column_name(written: str) -> str:
    """Return the one spelling of a table's column, so that "Main Genre" is `main_genre`."""
    return re.sub(r"[\s_-]+", "_", written.strip().lower())


Distinct = AfterValidator(_refuse_repeats)
"""A list with this annotation may hold each value only once."""
OneOrMore = BeforeValidator(_as_list)
"""A list with this annotation may be written as a single name, without brackets."""

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
"""A Name is what a researcher calls a step, a factor, a question or the like."""
Names = Annotated[tuple[Name, ...], Distinct, OneOrMore]
Option = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_]*$", max_length=40)]
"""An Option is like a Name, but may begin with a digit."""
Options = Annotated[tuple[Option, ...], Distinct, OneOrMore]
ColumnName = Annotated[str, StringConstraints(max_length=200), AfterValidator(column_name)]
"""A ColumnName names a column of items.csv, in any of its spellings."""
Language = Annotated[str, StringConstraints(pattern=LANGUAGE_PATTERN)]
"""A Language is a code such as en or pt-br."""
Wording = str | dict[str, str]
"""A Wording maps each language to a text. A bare string is in the study's first language."""
