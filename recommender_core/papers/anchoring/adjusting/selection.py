"""Pick the ratings that an adjustment works on from an export, and check them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from recommender_core.analysis.cautions import cautions, simulation_labels, unknown_ids
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import notes_on_unmatched
from recommender_core.analysis.sample import REASONS, Sample
from recommender_core.errors import InputError
from recommender_core.experiment.anchors import CONTROL, INITIAL
from recommender_core.experiment.description import Description
from recommender_core.experiment.outline import Outline
from recommender_core.models.rating.settings import RatingTask
from recommender_core.papers.anchoring.results.anchoring import display_of_each

COLUMNS = ["participant", "display", "item", "condition", "predicted", "shown", "rating"]


@dataclass(frozen=True, eq=False)
class SelectedRatings:
    """SelectedRatings are the included participants' ratings, and what the report says of them."""

    ratings: pd.DataFrame
    """They are sorted by participant and item, so that the order of the file does not matter."""
    task: RatingTask = field(default_factory=RatingTask)
    study: str = ""
    excluded: dict[str, int] = field(default_factory=dict)
    """How many people were excluded, for each reason."""
    simulated: bool = False
    warnings: tuple[str, ...] = ()
    private_notes: tuple[str, ...] = ()
    """These name IDs, so they are for the terminal and not for the report."""

    @property
    def anchored(self) -> pd.DataFrame:
        return self.ratings[is_anchored(self.ratings)]


def is_anchored(ratings: pd.DataFrame) -> pd.Series:
    """Return whether each rating was given beside a prediction."""
    return ~ratings["condition"].isin((INITIAL, CONTROL))


def select_ratings(export: Export, path: Path, leave_out: Collection[str] = ()) -> SelectedRatings:
    """Return the included ratings of an export that holds one study. `path` is for messages."""
    if not export.descriptions:
        return SelectedRatings(export.ratings.reindex(columns=COLUMNS))
    sample = Sample(export, leave_out)
    name = sample.description.name
    if _rating_task(sample.description) is None:
        message = f"{name} collects no ratings, so there is nothing to adjust."
        raise InputError(f"{message} Use `recstudy analyse`, or another --study.", file=path)
    reasons = sample.reasons
    included = export.of_people(reasons == "")
    displays = sample.included[["participant"]].assign(display=display_of_each(sample))
    ratings = included.ratings.merge(displays)
    ratings = ratings.sort_values(["participant", "item"], ignore_index=True)[COLUMNS]
    task = _rating_task(included.description) or RatingTask()
    _check_one_scale(included, path)
    _check_within_scale(ratings, task, path)
    return SelectedRatings(
        ratings=ratings,
        task=task,
        study=name,
        excluded=reasons[reasons != ""].map(REASONS).value_counts().to_dict(),
        simulated=export.simulated,
        warnings=(*simulation_labels(sample), *cautions(sample), *unknown_ids(export, leave_out)),
        private_notes=tuple(notes_on_unmatched(leave_out, export)),
    )


def _rating_task(description: Description) -> RatingTask | None:
    """Return the settings of the study's first `ratings` step, if it has one."""
    settings: RatingTask | None = Outline(description.plan).first("ratings")
    return settings


def _check_one_scale(included: Export, path: Path) -> None:
    """Check that all versions of the study that these people met had the same rating scale."""
    met = set(included.participants["study_fingerprint"])
    tasks = [_rating_task(each) for each in included.descriptions if each.study_fingerprint in met]
    if len({task.scale for task in tasks if task}) > 1:
        message = "The rating scale changed between sessions. Pick those of one with --session."
        raise InputError(message, file=path)


def _check_within_scale(ratings: pd.DataFrame, task: RatingTask, path: Path) -> None:
    """Check that no rating, prediction or shown value is missing or outside the scale."""
    low, high = task.scale
    anchored = ratings[is_anchored(ratings)]
    # The value shown may be rounded to a whole number, and so lie a little outside.
    checks = [("rating", ratings, 0), ("predicted", anchored, 0.5), ("shown", anchored, 0.5)]
    for column, rows, slack in checks:
        faulty = rows[~rows[column].between(low - slack, high + slack)]
        if len(faulty):
            first = faulty.iloc[0]
            raise InputError(
                f"`{column}` is empty or outside the scale of {low:g} to {high:g}. Download the "
                "export again, or drop this participant with --leave-out.",
                file=path,
                place=f"participant {first['participant']}, item {first['item']}",
            )
