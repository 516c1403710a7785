"""The names and texts that a study's files are made of."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, StringConstraints

Value = TypeVar("Value")
LANGUAGE_PATTERN = r"^[a-z]{2,3}(-[a-z0-9]{2,8})?$"


def _no_repeats(values: tuple[Value, ...]) -> tuple[Value, ...]:
    if len(set(values)) < len(values):
        raise ValueError("Name each value once.")
    return values


Distinct = AfterValidator(_no_repeats)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""A single name may stand without brackets."""

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
Names = Annotated[tuple[Name, ...], Distinct, OneOrMore]
Option = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_]*$", max_length=40)]
Options = Annotated[tuple[Option, ...], Distinct, OneOrMore]
Language = Annotated[str, StringConstraints(pattern=LANGUAGE_PATTERN)]
Wording = str | dict[str, str]
"""By language. A bare string is in the study's first language."""
