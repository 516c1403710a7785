"""From p-values to power, and to the sample that reaches a given power."""

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from statsmodels.stats.proportion import proportion_confint

from recommender_core.tools.power.trials import Trials
from recommender_core.tools.simulation.occasions import Floats

TARGETS = (0.8, 0.9)
_RESAMPLES = 1000


def power_table(trials: Trials, alpha: float) -> pd.DataFrame:
    """With Wilson's 95% interval. A test that cannot be estimated has not rejected."""
    repetitions, rejected = len(trials.p), (trials.p < alpha).sum(axis=0).T.ravel()
    low, high = proportion_confint(rejected, repetitions, method="wilson")
    return pd.DataFrame(
        {
            "test": np.repeat(trials.tests, len(trials.sizes)),
            "participants": np.tile(trials.sizes, len(trials.tests)),
            "mean_included": np.tile(trials.included.mean(axis=0), len(trials.tests)),
            "power": rejected / repetitions,
            "ci_low": low,
            "ci_high": high,
            "not_estimable": np.isnan(trials.p).sum(axis=0).T.ravel(),
            "simulated_studies": repetitions,
        }
    )


def sample_table(trials: Trials, alpha: float) -> pd.DataFrame:
    """The sample for each target, with a 95% bootstrap interval over the repetitions.

    −inf stands for "the smallest size tried is enough", and inf for "the largest is not".
    """
    count, sizes = len(trials.p), np.array(trials.sizes, float)
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    rows = []
    for test, rejected in zip(trials.tests, np.moveaxis(trials.p < alpha, 2, 0), strict=True):
        curves = np.vstack([rejected.mean(axis=0), weights @ rejected / count])
        rising = [isotonic_regression(curve).x for curve in curves]
        for target in TARGETS:
            found, *resampled = (_reaching(target, sizes, curve, count) for curve in rising)
            low, high = np.sort(resampled)[[_RESAMPLES // 40, -1 - _RESAMPLES // 40]]
            rows.append((test, target, found, low, high))
    return pd.DataFrame(rows, columns=["test", "power", "participants", "ci_low", "ci_high"])


def _reaching(target: float, sizes: Floats, power: Floats, repetitions: int) -> float:
    """Between two sizes, the probit of power is taken as linear in √n, as it is for a z-test."""
    enough = int(np.searchsorted(power, target))
    if enough in (0, len(sizes)):
        return np.inf if enough else -np.inf
    pair, margin = slice(enough - 1, enough + 1), 0.5 / repetitions
    probits = ndtri(power[pair].clip(margin, 1 - margin))
    return float(np.ceil(np.interp(ndtri(target), probits, np.sqrt(sizes[pair])) ** 2 - 1e-6))
