"""A factor's column in a table of results, whatever the researcher has named the factor.

While a table is put together, such a column has a label that no other column can have. The
Document gives it its final name.
"""

from collections.abc import Iterable

from recommender_core.analysis.variables import free_name

_MARK = "level of "


def factor_column(factor: str) -> str:
    """The label for the levels of a factor, or of the group question."""
    return _MARK + factor


def factors_among(columns: Iterable[str]) -> dict[str, str]:
    """The factors' names, by the labels of their columns."""
    return {label: label.removeprefix(_MARK) for label in columns if label.startswith(_MARK)}


def final_names(columns: Iterable[str]) -> dict[str, str]:
    """Say what each factor's column is called in the written table.

    That is the factor's name, followed by `_factor` if another column has that name.
    """
    own = list(columns)
    factors = factors_among(own)
    taken = {*own, *factors.values()}
    return {
        label: free_name(name, "_factor", taken) if name in own else name
        for label, name in factors.items()
    }
