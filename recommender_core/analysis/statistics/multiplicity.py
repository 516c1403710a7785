"""Correct p-values for the number of tests."""

import numpy as np
import pandas as pd


def holm(p: pd.Series) -> pd.Series:
    """Return the p-values with Holm's (1979) correction. A missing one is no part of the family.

    statsmodels' own function runs the garbage collector on every call, which is slow.
    """
    values = p.to_numpy(float, na_value=np.nan)
    tests = np.count_nonzero(~np.isnan(values))
    ascending = np.argsort(values)[:tests]  # NaN is sorted last.
    multiplied = values[ascending] * np.arange(tests, 0, -1)
    corrected = np.full(len(values), np.nan)
    corrected[ascending] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return pd.Series(corrected, p.index, name=p.name)
