"""The columns of the catalogue that recommenders read."""

import difflib
import math
import re
from collections.abc import Sequence

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.catalogue import COLUMNS, RECOMMENDATION, Catalogue
from recommender_core.models.choice.model import Floats

POPULARITY = "popularity"
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def default_pool(catalogue: Catalogue) -> tuple[str, ...]:
    return catalogue.pool(RECOMMENDATION) if catalogue.pools_given else catalogue.ids


def numbers_in(catalogue: Catalogue, column: str, items: Sequence[str]) -> Floats:
    column = re.sub(r"[\s_-]+", "_", column.strip().lower())  # As the header was read.
    columns = [*catalogue.own_columns, *COLUMNS]
    if column not in columns:
        (nearest,) = difflib.get_close_matches(column, columns, n=1, cutoff=0)
        raise InputError(
            f"items.csv has no column `{column}`. Add it, or did you mean `{nearest}`?"
        )
    texts = [catalogue.cell(item, column) for item in items]
    _refuse_thousands_marks(texts, column)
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


def _refuse_thousands_marks(texts: Sequence[str], column: str) -> None:
    """Beside 987, a count of 1,234 must not be ranked as 1.234."""
    marked = [text for text in texts if "." in text or "," in text]
    has_counts = any(text.isdigit() and len(text) > 1 for text in texts)
    if marked and has_counts and all(map(_MAYBE_THOUSANDS.fullmatch, marked)):
        raise InputError(
            f"In items.csv, {marked[0]} in `{column}` may mean thousands or a decimal. "
            "Save the column without thousands separators, or with another number of decimals."
        )


def popularity_column(catalogue: Catalogue) -> Floats | None:
    """By item of the catalogue, if every item has a number there."""
    try:
        return numbers_in(catalogue, POPULARITY, catalogue.ids)
    except InputError:
        return None


def genres_of(catalogue: Catalogue, item: str) -> list[str]:
    column = "genres" if "genres" in catalogue.own_columns else "category"
    names = [name.strip().casefold() for name in catalogue.cell(item, column).split("|")]
    return sorted(set(names) - {""})


def has_genres(catalogue: Catalogue) -> bool:
    """Whether the genres tell any two items apart."""
    first = genres_of(catalogue, catalogue.ids[0])
    return any(genres_of(catalogue, item) != first for item in catalogue.ids)
