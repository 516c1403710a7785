"""Comparing people with themselves, although some of their values are missing.

Who skips a question is rarely a matter of chance. If those who rate low skip it at one level, the
mean of the remaining answers there is too high. So a comparison within people uses complete pairs,
and whoever skipped some of a list's items keeps their weight.
"""

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, varies


def in_complete_pairs(asked: CodedRows, complete: np.ndarray) -> np.ndarray:
    """Which rows to keep. `asked` has a row for every value that was asked for, given or not."""
    paired = [name for name in asked.within if name in asked.compare]
    if not paired:
        return complete
    pair = _pair_of(asked, asked.within)
    keep = complete.copy()
    if asked.item is not None:  # An item that was shown at both levels is a pair of its own.
        keep &= ~any_in(groups_of(pair, asked.item), ~complete)
    in_empty_cell = ~any_in(groups_of(asked.person, asked.cell), keep)
    keep &= ~any_in(pair, in_empty_cell)
    level = asked.cell_of(paired)
    for each in range(2 ** len(paired)):
        keep &= any_in(asked.person, keep & (level == each))
    return keep


def picks_in_complete_pairs(asked: CodedRows, complete: np.ndarray) -> np.ndarray:
    """The same for picks. The options of one set are always compared within a person."""
    by_set = [name for name in asked.within if not varies(asked.codes[name], asked.choice_set)]
    paired = [name for name in by_set if name in asked.compare]
    if not paired:
        return complete
    missing = ~complete
    for name in paired:
        missing &= asked.rows[name].isin(asked.compare[name]).to_numpy()
    return complete & ~any_in(_pair_of(asked, by_set), missing)


def weights_of(asked: CodedRows, keep: np.ndarray) -> np.ndarray:
    """For the kept rows: a person's values in a cell also stand for those that they lack there."""
    place = groups_of(asked.person, asked.cell)
    return np.bincount(place)[place[keep]] / np.bincount(place[keep])[place[keep]]


def _pair_of(asked: CodedRows, within: list[str]) -> np.ndarray:
    """A pair is one person's rows at one level of each within factor that is not compared."""
    others = [name for name in within if name not in asked.compare]
    return groups_of(asked.person, asked.cell_of(others))


def groups_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each combination of two codes."""
    return pd.factorize(first * (second.max() + 1) + second)[0]


def any_in(group: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """For each row, whether any row of its group is marked."""
    return np.bincount(group, marked)[group] > 0
