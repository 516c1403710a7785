"""Turn the trials' p-values into power, and into the sample that reaches a given power."""

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from statsmodels.stats.proportion import proportion_confint

from recommender_core.files.arrays import Floats
from recommender_core.tools.power.trials import Trials

TARGETS = (0.8, 0.9)
_RESAMPLES = 1000


def power_table(trials: Trials, alpha: float) -> pd.DataFrame:
    """Return the power of each test at each size, with Wilson's 95% interval.

    A test that cannot be estimated counts as not significant.
    """
    repetitions = len(trials.p)
    rejected = np.count_nonzero(trials.p < alpha, axis=0).T.ravel()
    low, high = proportion_confint(rejected, repetitions, method="wilson")
    return pd.DataFrame(
        {
            "test": np.repeat(trials.tests, len(trials.sizes)),
            "participants": np.tile(trials.sizes, len(trials.tests)),
            "mean_included": np.tile(trials.included.mean(axis=0), len(trials.tests)),
            "power": rejected / repetitions,
            "ci_low": low,
            "ci_high": high,
            "not_estimable": np.count_nonzero(np.isnan(trials.p), axis=0).T.ravel(),
            "simulated_studies": repetitions,
        }
    )


def sample_table(trials: Trials, alpha: float) -> pd.DataFrame:
    """Return the sample that each test needs for each target, with a 95% bootstrap interval.

    −inf stands for "the smallest size tried is enough", and inf for "the largest is not".
    """
    repetitions = len(trials.p)
    sizes = np.array(trials.sizes, float)
    # Each row of weights says how often one resample holds each repetition.
    equal_chances = np.full(repetitions, 1 / repetitions)
    weights = np.random.default_rng(0).multinomial(repetitions, equal_chances, _RESAMPLES)
    tail = _RESAMPLES // 40
    rows = []
    for column, test in enumerate(trials.tests):
        rejected = trials.p[:, :, column] < alpha
        curves = _made_rising(np.vstack([rejected.mean(axis=0), weights @ rejected / repetitions]))
        for target in TARGETS:
            needed = _sizes_that_reach(target, sizes, curves, repetitions)
            resampled = np.sort(needed[1:])
            rows.append((test, target, needed[0], resampled[tail], resampled[-1 - tail]))
    return pd.DataFrame(rows, columns=["test", "power", "participants", "ci_low", "ci_high"])


def _made_rising(curves: Floats) -> Floats:
    """Return for each row the nearest curve that never falls, since true power does not."""
    distinct, which = np.unique(curves, axis=0, return_inverse=True)
    return np.array([isotonic_regression(curve).x for curve in distinct])[which.ravel()]


def _sizes_that_reach(target: float, sizes: Floats, curves: Floats, repetitions: int) -> Floats:
    """Return the size at which each rising curve reaches the target power.

    Between two sizes, the probit of power is taken as linear in √n, as it is for a z-test.
    """
    first_enough = np.count_nonzero(curves < target, axis=1)
    needed = np.where(first_enough == 0, -np.inf, np.inf)
    rows = np.flatnonzero((first_enough > 0) & (first_enough < len(sizes)))
    above = first_enough[rows]
    below = above - 1
    margin = 0.5 / repetitions  # A power of 0 or 1 has no probit.
    probits = ndtri(curves.clip(margin, 1 - margin))
    part = (ndtri(target) - probits[rows, below]) / (probits[rows, above] - probits[rows, below])
    roots = np.sqrt(sizes)
    root = roots[below] + part.clip(0, 1) * (roots[above] - roots[below])
    needed[rows] = np.ceil(root**2 - 1e-6)
    return needed
