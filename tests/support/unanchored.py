"""Deal anchors to raters who never saw them, and count the anchoring that a test then finds."""

import numpy as np
import pandas as pd

from recommender_core.analysis.observations import with_drift
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.experiment.anchors import AnchorDealer
from recommender_core.experiment.outline import Outline
from tests.support.raters import KNOWN, SCALE, model_of


def predicted_raters(matrix, count, rng):
    """Return, for raters left out of training, their ratings and predictions of unknown items."""
    people = rng.permutation(np.flatnonzero(np.isfinite(matrix).all(axis=1)))[:count]
    model = model_of(np.delete(matrix, people, axis=0))
    raters = []
    for ratings in matrix[people]:
        items = list(map(str, rng.permutation(len(ratings))))
        given = {item: ratings[int(item)] for item in items}
        predicted = model.predict({item: given[item] for item in items[:KNOWN]}, items[KNOWN:])
        raters.append((given, dict(zip(items[KNOWN:], map(float, predicted), strict=True))))
    return raters


def null_study(plan, raters, size, rng):
    """Return the rows of `size` raters, with the anchors and displays that the plan would deal."""
    step = Outline(plan).first("anchors")
    dealer = AnchorDealer(SCALE, step.high_range, step.low_range, step.perturbation, step.decimals)
    counts = {name: getattr(step, name) for name in step.conditions}
    displays = plan.between["display"]
    rows = []
    for person, rater in enumerate(rng.integers(len(raters), size=size)):
        given, predictions = raters[rater]
        display = displays[person % len(displays)]
        for anchor in dealer.deal_by_count(predictions, counts, rng):
            rows.append((person, display, given[anchor.item], *anchor[:4]))
    columns = ["person", "display", "rating", "item", "anchor", "predicted", "shown"]
    rows = with_drift(pd.DataFrame(rows, columns=columns))
    return rows.rename(
        columns={n: f"anchors.{n}" for n in ("rating", "predicted", "shown", "drift")}
    )


def result_of(plan, hypothesis, rows):
    """Test a hypothesis on the rows of a null study."""
    factors = dict(plan.between)
    if not hypothesis.slope:
        factors = plan.measures_named(hypothesis.outcome)[0].varied | factors
    rows = rows.assign(value=rows[hypothesis.outcome])
    return run_test(hypothesis, Observations("number", factors, rows))
