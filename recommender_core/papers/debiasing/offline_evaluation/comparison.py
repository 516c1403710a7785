"""Score the methods on repeated splits (Krause et al. 2025, section 4.2), and test the gaps."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.files.arrays import Floats
from recommender_core.files.reports.progress import with_progress
from recommender_core.papers.debiasing.offline_evaluation.repetition import Repetition, SplitResult
from recommender_core.papers.debiasing.offline_evaluation.setup import BASELINES, EvaluationSetup

TESTED_METRICS = ("ndcg", "ndcg_fold_in", "u_par", "u_par_rank", "u_par_rank_fold_in", "dcc")
MIN_REPETITIONS_TO_TEST = 10
_BATCHES = 100
_RESAMPLES_PER_BATCH = 1000
"""There are enough resamples in all that a p-value can stay below .001 after the correction."""


class MethodComparison(NamedTuple):
    """A MethodComparison holds the results of all splits."""

    figures: pd.DataFrame
    """Each row is a split, and each column a pair of a method and a metric."""
    rank_shifts: dict[str, Floats]
    """Each method's mean rank shifts are a matrix of groups by the pool's items."""


def compare_methods_offline(
    setup: EvaluationSetup, repetitions: int, seed: int = 0, jobs: int = 1
) -> MethodComparison:
    """Score every method on so many splits, shared among `jobs` processes.

    Each split has its own random stream, so the number of jobs changes no result.
    """
    setup.check()
    tasks = (delayed(_score_split)(setup, seed, number) for number in range(repetitions))
    results = Parallel(min(jobs, repetitions), return_as="generator")(tasks)
    return _gather(setup, with_progress(results, repetitions, "Splits"))


def _score_split(setup: EvaluationSetup, seed: int, number: int) -> SplitResult:
    return Repetition(setup, seed, number).run()


def _gather(setup: EvaluationSetup, results: Iterable[SplitResult]) -> MethodComparison:
    """Put the splits' figures into one table, and average their rank shifts."""
    rows = []
    total_shifts: dict[str, Floats] = {}
    for result in results:
        rows.append(result.figures)
        for method, shifts in result.rank_shifts.items():
            total_shifts[method] = total_shifts.get(method, 0) + shifts
    columns = sorted(rows[0], key=lambda column: (setup.rows.index(column[0]), column[1]))
    values = [[row[column] for column in columns] for row in rows]
    figures = pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(columns))
    mean_shifts = {
        method: total_shifts[method] / len(rows) for method in setup.rows if method in total_shifts
    }
    return MethodComparison(figures, mean_shifts)


def paired_tests(figures: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Test every pair of methods, by two-sided bootstrapped t-tests with Holm's correction.

    The tests are paired by split, and cover the figures that are defined in every split. The
    baselines are tested only on accuracy.
    """
    always_defined = figures.dropna(axis=1).columns
    pairs = []
    for metric in TESTED_METRICS:
        methods = [method for method, its_metric in always_defined if its_metric == metric]
        if not metric.startswith("ndcg"):
            methods = [method for method in methods if method not in BASELINES]
        pairs += [(metric, first, second) for first, second in combinations(methods, 2)]
    tests = pd.DataFrame(pairs, columns=["metric", "first", "second"])
    if not pairs:
        return tests
    by_test = [figures[second, metric] - figures[first, metric] for metric, first, second in pairs]
    differences = np.array(by_test).T
    p = bootstrap_p(differences, np.random.default_rng(seed))
    return tests.assign(difference=differences.mean(axis=0), p=p, p_holm=holm(pd.Series(p)))


def bootstrap_p(differences: Floats, rng: np.random.Generator) -> Floats:
    """Return for each column how often a resample, centred on 0, has a t at least as far from 0."""
    size = len(differences)
    centred = differences - differences.mean(axis=0)
    # t² rises with mean² / mean square, which needs no division to compare.
    squared_mean = differences.mean(axis=0) ** 2
    mean_square = (differences**2).mean(axis=0)
    extreme_count = np.zeros(differences.shape[1])
    resample_starts = size * np.arange(_RESAMPLES_PER_BATCH)[:, None]
    for _ in range(_BATCHES):
        # A resample is a row of weights, which say how often it drew each split.
        draws = rng.integers(size, size=(_RESAMPLES_PER_BATCH, size)) + resample_starts
        weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) / size
        means = weights @ centred
        squares = weights @ centred**2
        is_extreme = (means**2 * mean_square >= squared_mean * squares) & (squares > 0)
        extreme_count += np.count_nonzero(is_extreme, axis=0)
    p = (extreme_count + 1) / (_BATCHES * _RESAMPLES_PER_BATCH + 1)
    return np.where(mean_square > 0, p, 1.0)
