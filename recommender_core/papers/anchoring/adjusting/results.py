"""One run of `recstudy adjust`, from the selected ratings to its tables."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.files.reports.progress import with_progress
from recommender_core.papers.anchoring.adjusting.adjustments import ADJUSTMENTS, Adjuster
from recommender_core.papers.anchoring.adjusting.contrasts import contrasts
from recommender_core.papers.anchoring.adjusting.experiments import (
    KEYS,
    SCORED_ON,
    Experiments,
    PredictionScore,
)
from recommender_core.papers.anchoring.adjusting.selection import Selected
from recommender_core.papers.anchoring.adjusting.slopes import Pooled
from recommender_core.rating.adjustment import Floats, Variant

SWEEP, ALL_DISPLAYS = "sweep", "all displays"
SWEPT = tuple(step / 10 for step in range(10))


@dataclass(frozen=True)
class AdjustmentOptions:
    alpha: float | None = None
    variant: Variant = field(default_factory=Variant)
    protocols: tuple[str, ...] = tuple(SCORED_ON)
    samples: int = 30
    max_participants: int = 500
    seed: int = 0


@dataclass(frozen=True, eq=False)
class AdjustmentResults:
    selected: Selected
    plan: AdjustmentOptions
    adjuster: Adjuster
    experiments: Experiments
    tables: dict[str, pd.DataFrame]


def adjust(selected: Selected, plan: AdjustmentOptions) -> AdjustmentResults:
    anchored, rng = selected.anchored, np.random.default_rng(plan.seed)
    adjuster = Adjuster.fit(anchored, selected.task.scale, plan.alpha)
    adjusted = pd.DataFrame(adjuster.ratings(plan.variant), anchored.index)
    # User-based filtering needs time and memory in the square of the number of people.
    drawn = rng.permutation(anchored["participant"].unique())[: plan.max_participants]
    ratings = selected.ratings[selected.ratings["participant"].isin(drawn)]
    experiments = Experiments(ratings, selected.task.scale, plan.protocols)
    tables = {
        "adjusted_ratings": selected.ratings.assign(
            **{
                name: adjusted[name].combine_first(selected.ratings["rating"])
                for name in ADJUSTMENTS
            }
        ),
        "slopes": adjuster.slopes.drop(columns=["information", "residual_variance"]).reset_index(),
        "alpha": _alphas(adjuster),
        **_first_experiment(experiments, adjusted, plan.samples, rng),
        "sweep": _second_experiment(experiments, adjuster, plan.variant),
    }
    return AdjustmentResults(selected, plan, adjuster, experiments, tables)


def _alphas(adjuster: Adjuster) -> pd.DataFrame:
    slopes = [(ALL_DISPLAYS, adjuster.overall), *adjuster.by_display.items()]
    return pd.DataFrame([(name, *p) for name, p in slopes], columns=["display", *Pooled._fields])


def _first_experiment(
    experiments: Experiments, adjusted: pd.DataFrame, samples: int, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    numbers = range(1, samples + 1) if experiments.can_sample else ()
    scores = [
        (number, score)
        for number in with_progress(numbers, samples, "Samples")
        for score in experiments.sample(dict(adjusted.items()), rng)
    ]
    each = _table([({"sample": number}, score) for number, score in scores], "sample")
    summary = each.groupby(KEYS, sort=False)["rmse"].agg(rmse="mean", sd="std")
    return {
        "samples": each,
        "accuracy": summary.round(12).reset_index(),
        "contrasts": contrasts([score for _, score in scores]),
    }


def _second_experiment(
    experiments: Experiments, adjuster: Adjuster, variant: Variant
) -> pd.DataFrame:
    runs: list[tuple[str, float, Floats]] = []
    if experiments.tests:
        runs += [(SWEEP, alpha, adjuster.inverted(alpha, variant)) for alpha in SWEPT]
        runs += [(name, np.nan, values) for name, values in adjuster.ratings(variant).items()]
    scores = [
        ({"alpha": alpha}, score)
        for name, alpha, values in with_progress(runs, len(runs), "Sweep")
        for score in experiments.whole(name, pd.Series(values, adjuster.anchored.index))
    ]
    return _table(scores, "alpha")


def _table(scores: list[tuple[dict[str, Any], PredictionScore]], column: str) -> pd.DataFrame:
    rows = [labels | score._asdict() for labels, score in scores]
    return pd.DataFrame(rows, columns=[*KEYS, column, "rmse"]).astype({"rmse": float})
