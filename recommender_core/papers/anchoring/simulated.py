"""Simulate ratings that follow an anchor, as in Adomavicius, Bockstedt, Curley and Zhang (2014).

A person first forms an opinion, which is their liking of the item plus noise. Their rating is
(1 − slope)·opinion + slope·shown, where `shown` is the prediction that stands beside the item.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.analysis.sample import Sample
from recommender_core.experiment.anchors import INITIAL
from recommender_core.files.arrays import Floats
from recommender_core.models.rating.settings import RatingTask
from recommender_core.papers.anchoring.results.anchoring import manipulations

SAMPLE_SIZES = (35, 70, 140, 210, 280, 420, 560, 840)
"""The numbers of arrivals that `recstudy power` tries. They lie around the paper's 287."""

PUBLISHED_SLOPES = {
    **dict.fromkeys(("numeric_precise", "numeric_vague", "star_numeric"), 0.35),
    **dict.fromkeys(("binary", "graphic_precise", "graphic_vague", "star_only"), 0.25),
}
"""The mean slope under each of the paper's displays. docs/paper-anchoring.md derives them."""

_DRAWS_OF_OPINION = 20


def draw_ratings(
    liking: Floats,
    noise_sd: Floats,
    task: RatingTask,
    rng: np.random.Generator,
    shown: Floats | None = None,
    slope: Floats | float = 0.0,
) -> Floats:
    """Draw a rating for each liking. Where `shown` is NaN, nothing is shown."""
    rating = (liking + noise_sd * rng.standard_normal(liking.shape)).clip(*task.scale)
    if shown is not None:
        rating += slope * np.nan_to_num(shown - rating)
    # Rounding up or down by chance keeps the expected rating, and so the planted slope.
    steps = np.floor((rating - task.minimum) / task.step + rng.random(liking.shape))
    return np.array(task.points).take(steps.astype(int), mode="clip")


def draw_one_rating(
    liking: float,
    noise_sd: float,
    task: RatingTask,
    rng: np.random.Generator,
    shown: float | None,
    slope: float,
) -> float:
    """Draw what `draw_ratings` would for a single item. Without arrays it is far faster."""
    rating = min(max(liking + noise_sd * rng.standard_normal(), task.minimum), task.maximum)
    if shown is not None:
        rating += slope * (shown - rating)
    steps = math.floor((rating - task.minimum) / task.step + rng.random())
    points = task.points
    return points[min(max(steps, 0), len(points) - 1)]


# `recstudy power` takes a few people through the screens. Each simulated study then copies their
# items and anchors, and draws the ratings afresh.


def rating_templates(
    sample: Sample,
    task: RatingTask,
    likings_of: Callable[[pd.DataFrame], tuple[Floats, Floats]],
) -> pd.DataFrame | None:
    """Return the sample's anchored ratings in a form from which they can be drawn again.

    `likings_of` gives the liking and the noise SD for each row of a table with the columns
    `person` and `item`. The result is None if the paper's tests do not apply to the study.
    """
    if not manipulations(sample):
        return None
    ratings = sample.export.ratings
    columns = ["participant", "step", "item", "condition", "predicted", "shown", "item_mean"]
    rows = sample.rows_of_included(ratings.loc[ratings["condition"] != INITIAL, columns])
    liking, noise_sd = likings_of(rows)
    rng = np.random.default_rng(0)
    opinions = [draw_ratings(liking, noise_sd, task, rng) for _ in range(_DRAWS_OF_OPINION)]
    opinion = np.mean(opinions, axis=0)
    # These few people may by chance like the items with high anchors more than those with low
    # ones. That gap would be in every simulated study, so it is taken out.
    for manipulation in manipulations(sample):
        outcome = opinion
        if manipulation.outcome == "drift":
            outcome = opinion - rows["predicted"].to_numpy()
        is_high = rows["condition"].to_numpy() == manipulation.high
        is_low = rows["condition"].to_numpy() == manipulation.low
        if is_high.any() and is_low.any():
            gap = outcome[is_high].mean() - outcome[is_low].mean()
            liking[is_high] -= gap / 2
            liking[is_low] += gap / 2
    return rows.drop(columns="participant").assign(liking=liking, noise_sd=noise_sd)


def choose_template_raters(
    raters: NDArray[np.intp], template_people: NDArray[np.intp], rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return, for each simulated person, which of the `raters` lends them items and anchors.

    Tastes and anchors do not depend on the display, so any rater will do. Whoever's own template
    person rated nothing gets -1, which stands for nobody.
    """
    anyone = rng.choice(raters, len(template_people))
    return np.where(np.isin(template_people, raters), anyone, -1)


def redraw_ratings(
    templates: Mapping[str, NDArray[Any]],
    slopes: Floats,
    task: RatingTask,
    rng: np.random.Generator,
) -> dict[str, NDArray[Any]]:
    """Add a fresh `rating` to columns copied from `rating_templates`. `slopes` is by person."""
    person = templates["person"]
    rating = draw_ratings(
        templates["liking"], templates["noise_sd"], task, rng, templates["shown"], slopes[person]
    )
    return {**templates, "participant": person, "rating": rating}
