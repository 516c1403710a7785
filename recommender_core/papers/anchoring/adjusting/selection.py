"""The ratings of an export that an adjustment works on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from recommender_core.analysis.cautions import cautions, unknown_ids
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.inclusion import known_names
from recommender_core.analysis.protocol import protocol_of
from recommender_core.analysis.sample import REASONS, Sample
from recommender_core.errors import InputError
from recommender_core.experiment.anchors import CONTROL, INITIAL
from recommender_core.files.training_data.leaving_out import unmatched
from recommender_core.models.rating.settings import RatingTask

COLUMNS = ["participant", "display", "item", "condition", "predicted", "shown", "rating"]


@dataclass(frozen=True, eq=False)
class Selected:
    ratings: pd.DataFrame
    """Of included participants, by participant and item, so that the file's order is no matter."""
    task: RatingTask = field(default_factory=RatingTask)
    study: str = ""
    excluded: dict[str, int] = field(default_factory=dict)
    simulated: bool = False
    warnings: tuple[str, ...] = ()
    private_notes: tuple[str, ...] = ()
    """For the terminal alone, as they name IDs."""

    @property
    def anchored(self) -> pd.DataFrame:
        return self.ratings[is_anchored(self.ratings)]


def is_anchored(ratings: pd.DataFrame) -> pd.Series:
    return ~ratings["condition"].isin((INITIAL, CONTROL))


def select_ratings(export: Export, path: Path, leave_out: Collection[str] = ()) -> Selected:
    """`export` holds one study; `path` is for messages."""
    if not export.descriptions:
        return Selected(export.ratings.reindex(columns=COLUMNS))
    sample = Sample(export, leave_out)
    name = sample.description.name
    if protocol_of(sample.description).ratings is None:
        message = f"{name} collects no ratings, so there is nothing to adjust."
        raise InputError(f"{message} Use `recstudy analyse`, or another --study.", file=path)
    reasons = sample.reasons
    included = export.of_people(reasons == "")
    ratings = included.ratings.merge(
        sample.included.reindex(columns=["participant", "display"], fill_value="")
    )
    ratings = ratings.sort_values(["participant", "item"], ignore_index=True)[COLUMNS]
    task = protocol_of(included.description).ratings or RatingTask()
    _check(included, ratings, task, path)
    return Selected(
        ratings,
        task,
        name,
        reasons[reasons != ""].map(REASONS).value_counts().to_dict(),
        export.simulated,
        (*cautions(sample), *unknown_ids(export, leave_out)),
        tuple(unmatched(leave_out, known_names(export))),
    )


def _check(included: Export, ratings: pd.DataFrame, task: RatingTask, path: Path) -> None:
    met = set(included.participants["study_fingerprint"])
    tasks = [protocol_of(d).ratings for d in included.descriptions if d.study_fingerprint in met]
    scales = {other.scale for other in tasks if other}
    if len(scales) > 1:
        message = "The rating scale changed between sessions. Pick those of one with --session."
        raise InputError(message, file=path)
    low, high = task.scale
    for column in ("rating", "predicted", "shown"):
        rows = ratings if column == "rating" else ratings[is_anchored(ratings)]
        slack = 0 if column == "rating" else 0.5  # The value shown may be rounded to a whole.
        for row in rows[~rows[column].between(low - slack, high + slack)].head(1).itertuples():
            raise InputError(
                f"`{column}` is empty or outside the scale of {low:g} to {high:g}. Download the "
                "export again, or drop this participant with --leave-out.",
                file=path,
                place=f"participant {row.participant}, item {row.item}",
            )
