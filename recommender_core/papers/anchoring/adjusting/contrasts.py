"""Significance tests between kinds of training data."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.papers.anchoring.adjusting.experiments import PredictionScore

COLUMNS = [
    *("protocol", "algorithm", "training", "against", "difference"),
    *("p_samples", "p_participants", "p_holm"),
]


def contrasts(scores: Sequence[PredictionScore]) -> pd.DataFrame:
    """Every pair, from the scores of all samples in order. A negative difference is a gain.

    The paper's test is across samples. Those reuse the same people, so that more samples make any
    difference significant. The test across participants asks whether it would hold for others.
    """
    series: dict[tuple[str, str], dict[str, list[PredictionScore]]] = {}
    for score in scores:
        kinds = series.setdefault((score.protocol, score.algorithm), {})
        kinds.setdefault(score.training, []).append(score)
    rows = []
    for key, kinds in series.items():
        rmse = {name: np.array([s.rmse for s in runs]) for name, runs in kinds.items()}
        people = {name: np.mean([s.by_person for s in runs], 0) for name, runs in kinds.items()}
        for against, name in combinations(kinds, 2):
            difference = rmse[name] - rmse[against]
            tests = _paired(difference), _paired(people[name] - people[against])
            rows.append([*key, name, against, difference.mean(), *tests])
    table = pd.DataFrame(rows, columns=COLUMNS[:-1])
    table["p_holm"] = table.groupby("protocol")["p_participants"].transform(holm)
    return table


def _paired(differences: np.ndarray) -> float:
    """Two-sided. There is no test of differences that do not vary."""
    return stats.ttest_1samp(differences, 0).pvalue if np.ptp(differences) > 1e-12 else np.nan
