"""Run `recstudy adjust`, from the selected ratings to its tables."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from recommender_core.files.arrays import Floats
from recommender_core.files.reports.progress import with_progress
from recommender_core.papers.anchoring.adjusting.adjustments import (
    ADJUSTMENTS,
    Adjuster,
    PooledSlope,
)
from recommender_core.papers.anchoring.adjusting.experiments import (
    SCORE_KEYS,
    SCORED_ON,
    Experiments,
    PredictionScore,
    compare_training_data,
)
from recommender_core.papers.anchoring.adjusting.selection import SelectedRatings
from recommender_core.rating.adjustment import Variant

SWEEP = "sweep"
"""The name of the training data that are adjusted by each of SWEPT_ALPHAS in turn."""
SWEPT_ALPHAS = tuple(step / 10 for step in range(10))


@dataclass(frozen=True)
class AdjustmentOptions:
    """docs/paper-anchoring.md explains these options of `recstudy adjust`."""

    alpha: float | None = None
    variant: Variant = field(default_factory=Variant)
    protocols: tuple[str, ...] = tuple(SCORED_ON)
    samples: int = 30
    max_participants: int = 500
    seed: int = 0


@dataclass(frozen=True, eq=False)
class AdjustmentResults:
    """AdjustmentResults hold all that the report is written from."""

    selected: SelectedRatings
    options: AdjustmentOptions
    adjuster: Adjuster
    experiments: Experiments
    tables: dict[str, pd.DataFrame]
    """The tables, by the names of their files."""


def adjust(selected: SelectedRatings, options: AdjustmentOptions) -> AdjustmentResults:
    """Adjust the anchored ratings, and run both experiments on them."""
    anchored = selected.anchored
    rng = np.random.default_rng(options.seed)
    adjuster = Adjuster.fit(anchored, selected.task.scale, options.alpha)
    adjusted = pd.DataFrame(adjuster.ratings(options.variant), anchored.index)
    all_ratings = selected.ratings.copy()
    for name in ADJUSTMENTS:
        all_ratings[name] = adjusted[name].combine_first(all_ratings["rating"])
    # User-based filtering needs time and memory in the square of the number of people.
    drawn = rng.permutation(anchored["participant"].unique())[: options.max_participants]
    ratings = selected.ratings[selected.ratings["participant"].isin(drawn)]
    experiments = Experiments(ratings, selected.task.scale, options.protocols)
    tables = {
        "adjusted_ratings": all_ratings,
        "slopes": adjuster.slopes.drop(columns=["information", "residual_variance"]).reset_index(),
        "alpha": _table_of_alphas(adjuster),
        **_run_first_experiment(experiments, adjusted, options.samples, rng),
        "sweep": _run_second_experiment(experiments, adjuster, options.variant),
    }
    return AdjustmentResults(selected, options, adjuster, experiments, tables)


def _table_of_alphas(adjuster: Adjuster) -> pd.DataFrame:
    slopes = [("all displays", adjuster.overall), *adjuster.by_display.items()]
    rows = [(display, *slope) for display, slope in slopes]
    return pd.DataFrame(rows, columns=["display", *PooledSlope._fields])


def _run_first_experiment(
    experiments: Experiments, adjusted: pd.DataFrame, samples: int, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Return the tables for the paper's Table 1, which compares the kinds of training data."""
    scores: list[tuple[float, PredictionScore]] = []
    if experiments.can_sample:
        for number in with_progress(range(1, samples + 1), samples, "Samples"):
            found = experiments.score_sample(dict(adjusted.items()), rng)
            scores += [(number, score) for score in found]
    by_sample = _table_of_scores(scores, "sample")
    summary = by_sample.groupby(SCORE_KEYS, sort=False)["rmse"].agg(rmse="mean", sd="std")
    return {
        "samples": by_sample,
        "accuracy": summary.round(12).reset_index(),
        "contrasts": compare_training_data([score for _, score in scores]),
    }


def _run_second_experiment(
    experiments: Experiments, adjuster: Adjuster, variant: Variant
) -> pd.DataFrame:
    """Return the table for the paper's Figure 2: the error at each α, and by each adjustment."""
    runs: list[tuple[str, float, Floats]] = []
    if experiments.test_sets:
        runs += [(SWEEP, alpha, adjuster.by_papers_rule(alpha, variant)) for alpha in SWEPT_ALPHAS]
        runs += [(name, np.nan, values) for name, values in adjuster.ratings(variant).items()]
    scores = []
    for training, alpha, values in with_progress(runs, len(runs), "Sweep"):
        found = experiments.score_all(training, pd.Series(values, adjuster.anchored.index))
        scores += [(alpha, score) for score in found]
    return _table_of_scores(scores, "alpha")


def _table_of_scores(scores: list[tuple[float, PredictionScore]], column: str) -> pd.DataFrame:
    """Return a row for each score. The number that it is paired with goes into `column`."""
    rows = [{column: number} | score._asdict() for number, score in scores]
    return pd.DataFrame(rows, columns=[*SCORE_KEYS, column, "rmse"]).astype({"rmse": float})
