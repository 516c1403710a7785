"""Simulate anchoring on top of known ratings, and measure how well each adjustment undoes it."""

import numpy as np
import pandas as pd

from recommender_core.papers.anchoring.adjusting.adjustments import Adjuster
from recommender_core.rating.adjustment import Floats, Variant
from tests.support.raters import KNOWN, SCALE, model_of, scored_raters

SD_PEOPLE, SD_RATINGS, SD_NOISE = 0.15, 0.2, 0.35
ANCHORED = 25


def predictions(matrix: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Return people's true and predicted ratings of items that the model did not see them rate."""
    people = scored_raters(matrix)
    model = model_of(np.delete(matrix, people, axis=0))
    frames = []
    for person in people:
        order = rng.permutation(matrix.shape[1])
        known, later = order[:KNOWN], order[KNOWN : KNOWN + ANCHORED]
        predicted = model.predict({str(i): matrix[person, i] for i in known}, list(map(str, later)))
        columns = {"participant": person, "truth": matrix[person, later], "predicted": predicted}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True).assign(display="", condition="perturbed")


def anchor(
    rows: pd.DataFrame, rng: np.random.Generator, alpha: float, spread: float, step: float
) -> pd.DataFrame:
    """Return the rows with a shown anchor, and a rating that the anchor pulled by about `alpha`.

    `spread` multiplies both SDs of α. If `step` is not 0, ratings are rounded to such steps.
    """
    person, people = pd.factorize(rows["participant"])
    varying = rng.normal(0, SD_PEOPLE, len(people))[person] + rng.normal(0, SD_RATINGS, len(rows))
    shown = (rows["predicted"] + rng.integers(-1, 2, len(rows))).clip(*SCALE)
    pull = (alpha + spread * varying) * (shown - rows["truth"])
    rating = (rows["truth"] + pull + rng.normal(0, SD_NOISE, len(rows))).clip(*SCALE)
    if step:
        rating = (rating / step).round() * step
    return rows.assign(shown=shown, rating=rating)


def errors(rows: pd.DataFrame) -> dict[str, float]:
    """Return each adjustment's RMSE against the truth.

    The adjuster sees only what an export holds: neither the truth nor the planted α.
    """
    adjusted = Adjuster.fit(rows.drop(columns="truth"), SCALE).ratings(Variant())
    return {
        name: ((ratings - rows["truth"]) ** 2).mean() ** 0.5 for name, ratings in adjusted.items()
    }
