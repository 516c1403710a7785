"""Read the columns of items.csv that recommenders use: numbers, popularity and genres."""

import math
import re
from collections.abc import Sequence

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import RECOMMENDATION, Catalogue
from recommender_core.files.settings import column_name

POPULARITY = "popularity"
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def default_pool(catalogue: Catalogue) -> tuple[str, ...]:
    """Return the items that may be recommended, which is all of them without a column `pool`."""
    return catalogue.pool(RECOMMENDATION) if catalogue.pools_given else catalogue.ids


def numbers_in(catalogue: Catalogue, column: str, items: Sequence[str]) -> Floats:
    """Return the items' numbers in this column, or raise an InputError if one has no number."""
    column = column_name(column)
    catalogue.require_column(column)
    texts = [catalogue.cell(item, column) for item in items]
    _refuse_thousands_separators(texts, column)
    numbers = []
    for item, text in zip(items, texts, strict=True):
        try:
            number = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(
                f"In items.csv, `{column}` of the item `{item}` must be a number; "
                f"found {text!r:.40}. Correct it."
            )
        numbers.append(number)
    return np.array(numbers)


def _refuse_thousands_separators(texts: Sequence[str], column: str) -> None:
    """Raise an InputError for a column such as 987 and 1,234, whose 1,234 would count as 1.234."""
    with_separator = [text for text in texts if "." in text or "," in text]
    has_counts = any(text.isdigit() and len(text) > 1 for text in texts)
    if with_separator and has_counts and all(map(_MAYBE_THOUSANDS.fullmatch, with_separator)):
        raise InputError(
            f"In items.csv, {with_separator[0]} in `{column}` may mean thousands or a decimal. "
            "Save the column without thousands separators, or with another number of decimals."
        )


def popularity_column(catalogue: Catalogue) -> Floats | None:
    """Return the column `popularity`, or None unless every item has a number there."""
    if POPULARITY not in catalogue.own_columns:
        return None
    try:
        return numbers_in(catalogue, POPULARITY, catalogue.ids)
    except InputError:
        return None


def values_of(catalogue: Catalogue, item: str, column: str) -> set[str]:
    """Return the entries of a cell such as Comedy|Drama, in lower case so that they compare."""
    return {part.casefold() for part in catalogue.parts_of_cell(item, column)}


def genres_of(catalogue: Catalogue, item: str) -> list[str]:
    """Return the item's genres, from the column `genres` or, without one, from `category`."""
    column = "genres" if "genres" in catalogue.own_columns else "category"
    return sorted(values_of(catalogue, item, column))


def has_genres(catalogue: Catalogue) -> bool:
    """Tell whether any two items differ in their genres."""
    genres = (genres_of(catalogue, item) for item in catalogue.ids)
    first = next(genres, None)
    return any(other != first for other in genres)
