"""Two-sided bootstrapped t-tests between methods, paired by repetition."""

from itertools import combinations

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from recommender_core.models.choice.model import Floats
from recommender_core.papers.debiasing.offline_evaluation.setup import BASELINES

TESTED = ("ndcg", "ndcg_fold_in", "u_par", "u_par_rank", "dcc")
MIN_REPETITIONS = 10
_BATCHES, _BATCH = 100, 1000
"""Enough resamples that a p-value can stay below .001 after the correction."""


def bootstrap_p(differences: Floats, rng: np.random.Generator) -> Floats:
    """For each column: how often a resample, centred on 0, has a t at least as far from 0."""
    n = len(differences)
    centred = differences - differences.mean(axis=0)
    # t² rises with mean² / mean square, which needs no division to compare.
    squared_mean, mean_square = differences.mean(axis=0) ** 2, (differences**2).mean(axis=0)
    extreme = np.zeros(differences.shape[1])
    for _ in range(_BATCHES):
        draws = rng.integers(n, size=(_BATCH, n)) + n * np.arange(_BATCH)[:, None]
        weights = np.bincount(draws.ravel(), minlength=_BATCH * n).reshape(_BATCH, n) / n
        means, squares = weights @ centred, weights @ centred**2
        extreme += ((means**2 * mean_square >= squared_mean * squares) & (squares > 0)).sum(axis=0)
    return np.where(mean_square > 0, (extreme + 1) / (_BATCHES * _BATCH + 1), 1.0)


def compare_methods(figures: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Every pair of methods on every metric that is always defined, with Holm's correction."""
    complete = figures.dropna(axis=1).columns
    pairs = [
        (metric, first, second)
        for metric in TESTED
        for first, second in combinations([m for m, own in complete if own == metric], 2)
        if metric.startswith("ndcg") or {first, second}.isdisjoint(BASELINES)
    ]
    tests = pd.DataFrame(pairs, columns=["metric", "first", "second"])
    if not pairs:
        return tests
    differences = np.array([figures[b, metric] - figures[a, metric] for metric, a, b in pairs]).T
    p = bootstrap_p(differences, np.random.default_rng(seed))
    corrected = multipletests(p, method="holm")[1]
    return tests.assign(difference=differences.mean(axis=0), p=p, p_holm=corrected)
