"""Find the label in a log of interactions: a column of 1 and 0 that says whether a row is one.

Logs for click prediction also list what a person was shown and did not click.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.tables.reading import FLAGS, MISSING, Table
from recommender_core.files.training_data.column_names import LABEL, RATING

_EMPTY = ("", *MISSING)
_VALUES = {
    **FLAGS,
    **dict.fromkeys(("t", "positive", "pos", "like"), 1.0),  # PostgreSQL writes t and f.
    **dict.fromkeys(("f", "negative", "neg", "dislike", "-1", "-1.0", *_EMPTY), 0.0),
    # A log of events names them, and an item that was only on the screen is no interaction.
    **dict.fromkeys(("view", "click", "play", "addtocart", "buy", "purchase"), 1.0),
    **dict.fromkeys(("impression", "shown", "skip"), 0.0),
}
"""Each way to write a label, in lower case, stands for 1 (yes) or 0 (no)."""
_NO_LABELS = ("user", "item", "count", "simulated")


def possible_labels(first_cells: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the further columns that have a label's name, or begin with only yes and no."""
    further = (name for name in first_cells if name not in _NO_LABELS)
    return [name for name in further if _is_label_name(name) or _are_flags(first_cells[name])]


def only_positive(table: Table, columns: Sequence[str]) -> tuple[Table, list[str]]:
    """Return the rows that are interactions, and notes for the researcher.

    A column of 1 and 0 whose meaning is not certain is refused, since either guess could be wrong.
    """
    for name in filter(_is_label_name, columns):
        _refuse_other_values(table, name)
    flags = [name for name in columns if _says_no_somewhere(table, name)]
    known = [name for name in flags if name in LABEL]
    for name in columns:
        if name.partition(":")[0] == "label" and _says_yes_somewhere(table, name):
            known = [name]  # It decides, whatever the other columns say.
    if len(known) == 1:
        cells = table.frame[known[0]]
        words_for_yes = [word for word in cells.cat.categories if _VALUES.get(word.lower())]
        kept = table.where(cells.isin(words_for_yes))
        if len(kept) == len(table):
            return table, []
        return kept, [f"Left out {len(table) - len(kept):,} row(s) whose `{known[0]}` is not 1."]
    if "count" in table:
        return table, []
    unclear = known if known else [name for name in flags if _describes_rows(table, name)]
    if unclear:
        message = (
            f"In {' and '.join(f'`{name}`' for name in unclear):.200}, some rows say yes and some "
            "no. If a column tells which rows are interactions, name it `label`, and only its "
            "ones count. If every row is an interaction, remove such columns."
        )
        raise InputError(message, file=table.path)
    return table, []


def _is_label_name(name: str) -> bool:
    """Tell whether a column's name alone makes it a label.

    A `rating` is one only if it is 1 or 0, because people met an item whatever its stars.
    """
    return name in LABEL and name not in RATING


def _refuse_other_values(table: Table, column: str) -> None:
    """Refuse a label column that has zeros and also a value that means neither yes nor no.

    Such a column would not be recognised as a label, and its rows with 0 would count as clicks.
    """
    cells = table.frame[column]
    values = cells.unique().tolist()
    others = [value for value in values if value.lower() not in _VALUES]
    if others and any(FLAGS.get(value.lower()) == 0 for value in values):
        message = (
            f"`{column}` says which rows are interactions, so it must be 1 or 0; found "
            f"{others[0]!r:.60}. Correct it. Or name the column `count`, or remove it."
        )
        raise table.error(np.argmax(cells == others[0]), message)


def _are_flags(cells: Iterable[str]) -> bool:
    return all(cell.lower() in _VALUES for cell in cells)


def _says_yes_somewhere(table: Table, column: str) -> bool:
    values = table.frame[column].unique().tolist()
    return _are_flags(values) and any(_VALUES[value.lower()] for value in values)


def _says_no_somewhere(table: Table, column: str) -> bool:
    """Tell whether a column holds only yes and no, with some no, and is not simply empty."""
    values = [value.lower() for value in table.frame[column].unique().tolist()]
    is_unused = all(value in _EMPTY for value in values)
    return not is_unused and _are_flags(values) and not all(_VALUES[value] for value in values)


def _describes_rows(table: Table, column: str) -> bool:
    """Tell whether a column describes each row, and not the user or item as `is_member` does."""
    codes, values = table.coded(column, required=False)
    is_yes = np.array([bool(_VALUES[value.lower()]) for value in values])[codes]
    for owner in ("user", "item"):
        owners = table.frame[owner].cat.codes.to_numpy()
        rows = np.bincount(owners)
        yeses = np.bincount(owners, is_yes)
        has_repeats = len(table) >= 2 * np.count_nonzero(rows)
        if has_repeats and ((yeses == 0) | (yeses == rows)).all():
            return False
    return True
