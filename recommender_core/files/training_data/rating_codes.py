"""Find the numbers among ratings that stand for "not rated", such as 0, -1 or 99."""

import numpy as np
import pandas as pd

from recommender_core.files.arrays import Floats
from recommender_core.files.tables.reading import Table

Scale = tuple[float, float]

_SURVEY_CODES = (8, 9, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999)
"""Questionnaires write these for "don't know" and "no answer", with either sign."""
_FEWEST_POINTS = 3
"""Fewer different ratings than this do not show where a scale ends."""


def refuse_codes(table: Table, ratings: Floats, study_scale: Scale | None) -> list[str]:
    """Raise an error if a rating looks like a code. Return a note if there is only a small doubt.

    `ratings` has one number for each row of `table`.
    """
    values = np.sort(pd.unique(ratings))
    if (values[0], values[-1]) == study_scale:
        return []
    real = _without_negative_codes(_without_outliers(_without_survey_codes(values)))
    if _zero_is_a_code(real, ratings):
        real = real[1:]
    codes = np.setdiff1d(values, real)
    if len(codes):
        listed = " or ".join(f"{code:g}" for code in codes)
        message = (
            f"A rating of {listed} seems to stand for 'not rated', as all others lie from "
            f"{real[0]:g} to {real[-1]:g}. Add --scale {real[0]:g} {real[-1]:g} to leave those "
            f"rows out, or --scale {values[0]:g} {values[-1]:g} if they are real ratings. If these "
            "are counts, give them as --interactions."
        )
        raise table.error(np.argmax(np.isin(ratings, codes)), message)
    if values[0] == 0 and len(values) > _FEWEST_POINTS:
        return [
            f"{np.count_nonzero(ratings == 0):,} rating(s) of 0 count as the worst. If 0 stands "
            f"for 'not rated', add --scale {values[1]:g} {values[-1]:g}."
        ]
    return []


def _without_survey_codes(values: Floats) -> Floats:
    """Drop the survey codes that lie beyond a gap: 9 is one beside 1 to 7, but not 1 to 8."""
    if len(set(np.diff(values))) == 1:
        return values  # A scale such as 1, 3, 5, 7, 9 has no gap.
    sizes = np.abs(values)
    for code in _SURVEY_CODES:
        inside = sizes < code
        has_gap = inside.sum() >= _FEWEST_POINTS and code > 1.25 * sizes[inside].max()
        if has_gap and np.isin(sizes[~inside], _SURVEY_CODES).all():
            return values[inside]
    return values


def _without_outliers(values: Floats) -> Floats:
    """Drop the highest or the lowest value if it is several scales' lengths from the others."""
    for stray, others in ((values[-1], values[:-1]), (values[0], values[1:])):
        if len(others) > 1 and np.abs(others - stray).min() > max(3 * np.ptp(others), 5):
            return others
    return values


def _without_negative_codes(values: Floats) -> Floats:
    """Drop a few negative values. A scale that goes below 0 has about as many there as above."""
    below = np.count_nonzero(values < 0)
    above = np.count_nonzero(values > 0)
    return values[below:] if below <= 3 and above > 2 * below else values


def _zero_is_a_code(values: Floats, ratings: Floats) -> bool:
    """Tell whether 0 seems to stand for "not rated".

    Five stars and seven points begin at 1. On other short scales, a heap of zeros gives it away.
    """
    if len(values) <= _FEWEST_POINTS or values[0] != 0 or values[1] < 0.5 or values[-1] > 10:
        return False
    zeros, next_lowest = (int((ratings == value).sum()) for value in values[:2])
    return values[-1] in (5, 7) or zeros > max(2 * next_lowest, 10)
