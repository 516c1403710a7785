"""Simulated anchoring on top of known ratings, and how close each adjustment comes to them."""

import numpy as np
import pandas as pd

from recommender_core.papers.anchoring.adjusting.adjustments import Adjuster
from recommender_core.rating.adjustment import Floats, Variant
from tests.support.raters import KNOWN, SCALE, model_of, scored_raters

SD_PEOPLE, SD_RATINGS, SD_NOISE = 0.15, 0.2, 0.35
ANCHORED = 25


def predictions(matrix: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Each person's true and predicted ratings of items that the model did not see them rate."""
    people = scored_raters(matrix)
    model, frames = model_of(np.delete(matrix, people, axis=0)), []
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
    """`spread` multiplies both SDs of α. With a `step`, ratings are given in such steps."""
    person, people = pd.factorize(rows["participant"])
    varying = rng.normal(0, SD_PEOPLE, len(people))[person] + rng.normal(0, SD_RATINGS, len(rows))
    shown = (rows["predicted"] + rng.integers(-1, 2, len(rows))).clip(*SCALE)
    pull = (alpha + spread * varying) * (shown - rows["truth"])
    rating = (rows["truth"] + pull + rng.normal(0, SD_NOISE, len(rows))).clip(*SCALE)
    return rows.assign(shown=shown, rating=(rating / step).round() * step if step else rating)


def errors(rows: pd.DataFrame) -> dict[str, float]:
    """The adjuster sees what an export holds: neither the truth nor the planted α."""
    adjusted = Adjuster.fit(rows.drop(columns="truth"), SCALE).ratings(Variant())
    return {name: ((v - rows["truth"]) ** 2).mean() ** 0.5 for name, v in adjusted.items()}
