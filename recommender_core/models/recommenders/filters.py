"""Limit a recommender or a shelf to the items that have certain values in the catalogue."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recommender_core.errors import Finding, InputError, nearest_name
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import ColumnName
from recommender_core.models.recommenders.answer_settings import FromAnswer, or_answer
from recommender_core.models.recommenders.catalogue_columns import values_of

Value = str | int | float


def _as_list(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(each, bool) or not isinstance(each, Value) for each in values):
        raise ValueError('Write a value as it stands in items.csv, such as "Comedy", or a list.')
    return values


_Values = Annotated[tuple[Value, ...], Field(min_length=1), BeforeValidator(_as_list)]
Only = dict[
    ColumnName,
    Annotated[tuple[Value, ...] | FromAnswer, or_answer(_Values, Value | list[Value])],
]
"""An `only` gives, for each of some columns, the values of which an item must have one.

In place of the values it may name a question, whose ticked options are then the values.
"""


def _comparable(value: Value) -> str:
    return str(value).strip().casefold()


def passing(only: Only, catalogue: Catalogue, items: Sequence[str]) -> list[str]:
    """Return those of the items that the filter lets through."""
    passed = list(items)
    for column, values in only.items():
        if isinstance(values, FromAnswer):
            continue
        wanted = set(map(_comparable, values))
        passed = [item for item in passed if wanted & values_of(catalogue, item, column)]
    return passed


def filter_problems(only: Only, catalogue: Catalogue) -> Iterator[Finding]:
    """Check that each column of a filter exists, and that some item has each of its values."""
    for column, values in only.items():
        try:
            catalogue.require_filled(column)
        except InputError as error:
            yield "only", error.message
            continue
        if isinstance(values, FromAnswer):
            continue
        present = {
            part.casefold(): part
            for item in catalogue.ids
            for part in catalogue.parts_of_cell(item, column)
        }
        for value in values:
            if _comparable(value) not in present:
                meant = nearest_name(str(value), present.values(), however_far=True)
                yield "only", f"No item has `{value}` as its `{column}`. Did you mean `{meant}`?"


def filter_in_words(only: Only) -> str:
    """Return words such as "with “Comedy” or “Drama” under “genres”"."""
    conditions = []
    for column, values in only.items():
        if isinstance(values, FromAnswer):
            alternatives = f"what the participant chose for “{values.answer.replace('_', ' ')}”"
        else:
            alternatives = " or ".join(f"“{value}”" for value in values)
        conditions.append(f"with {alternatives} under “{column.replace('_', ' ')}”")
    return " and ".join(conditions)
