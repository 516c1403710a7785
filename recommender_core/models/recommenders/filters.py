"""Limit a recommender or a shelf to the items that have certain values in the catalogue."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from recommender_core.errors import Finding, InputError, nearest_name
from recommender_core.files.arrays import Mask, Rows
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import ColumnName
from recommender_core.models.recommenders.answer_settings import (
    Answers,
    FromAnswer,
    options_in,
    or_answer,
)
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


def values_meant_by(option: str, values: Collection[str]) -> list[str]:
    """Return those of a column's `values`, in lower case, that an option's name stands for.

    A name can hold few characters, so `sci_fi` stands for "sci-fi", and `comedie` for "comédie".
    """
    if option in values:
        return [option]
    # The closest spelling wins, so that `1_5` stands for "1.5" and not for "15" as well.
    words = _words_in(option)
    with_same_words = [value for value in values if _words_in(value) == words]
    return with_same_words or [v for v in values if "".join(_words_in(v)) == "".join(words)]


def option_name_for(value: str) -> str:
    """Return a name that stands for this value of a column, such as `sci_fi` for "Sci-Fi"."""
    return "_".join(_words_in(_comparable(value)))


def _words_in(text: str) -> list[str]:
    """Return the runs of letters and digits, without accents and without "and"."""
    letters = unicodedata.normalize("NFKD", text)
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word for word in re.findall(r"[^\W_]+", unaccented) if word != "and"]


class PoolFilter:
    """A PoolFilter finds the items of a pool that pass filters.

    It keeps the rows of each value and option, and never a filter's result, because people can tick
    more combinations of options than would fit in memory.
    """

    def __init__(self, catalogue: Catalogue, pool: Sequence[str]) -> None:
        self._catalogue = catalogue
        self._pool = pool
        self._rows_by_column: dict[str, dict[str, Rows]] = {}
        self._values_of_option = lru_cache(maxsize=4096)(self._find_values_of_option)

    def passes(self, filters: Iterable[Only], answers: Answers) -> Mask:
        """Return, for each item of the pool, whether it passes all of these filters."""
        passes_all = np.ones(len(self._pool), dtype=bool)
        for only in filters:
            for column, wanted in only.items():
                if not isinstance(wanted, FromAnswer):
                    passes_all &= self._has_any(column, map(_comparable, wanted))
                elif options := options_in(answers.get(wanted.answer)):
                    values = (self._values_of_option(column, option) for option in options)
                    passes_all &= self._has_any(column, chain.from_iterable(values))
        return passes_all

    def _has_any(self, column: str, values: Iterable[str]) -> Mask:
        has_any = np.zeros(len(self._pool), dtype=bool)
        rows_by_value = self._rows_by_value(column)
        for value in rows_by_value.keys() & values:
            has_any[rows_by_value[value]] = True
        return has_any

    def _find_values_of_option(self, column: str, option: str) -> list[str]:
        return values_meant_by(option, self._rows_by_value(column))

    def _rows_by_value(self, column: str) -> dict[str, Rows]:
        if column not in self._rows_by_column:
            rows = defaultdict(list)
            for row, item in enumerate(self._pool):
                for value in values_of(self._catalogue, item, column):
                    rows[value].append(row)
            self._rows_by_column[column] = {value: np.array(rows[value]) for value in rows}
        return self._rows_by_column[column]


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
        heading = f"“{column.replace('_', ' ')}”"
        if isinstance(values, FromAnswer):
            answer = f"the participant's latest answer on “{values.answer.replace('_', ' ')}”"
            conditions.append(f"with an entry under {heading} matching {answer}")
        else:
            alternatives = " or ".join(f"“{value}”" for value in values)
            conditions.append(f"with {alternatives} under {heading}")
    return " and ".join(conditions)
