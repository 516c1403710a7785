"""The p-values of a study's main tests, from the same functions as the report's."""

from collections.abc import Callable
from functools import partial
from math import nan

import pandas as pd

from recommender_core.analysis import hypotheses
from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import anova
from recommender_core.analysis.statistics.means import above_zero
from recommender_core.papers.anchoring.results.anchoring import (
    Anchoring,
    later_ratings,
    manipulations,
)
from recommender_core.papers.debiasing.results.ancova import ancova, design_terms


def main_tests(export: Export) -> dict[str, float]:
    """For one study's export, after inclusion. The names depend on the design alone.

    A declared hypothesis stands under its name, before Holm's correction. A test that cannot be
    estimated is NaN. A pilot has no tests.
    """
    sample = Sample(export)
    return {result.name: result.p for result in hypotheses.results(sample)} | p_values(sample)


def p_values(sample: Sample, ratings: pd.DataFrame | None = None) -> dict[str, float]:
    """Of the papers' own tests. `ratings` stands in for the export's."""
    if sample.is_pilot:
        return {}
    found: dict[str, float] = {}
    if shown := manipulations(sample):
        later = later_ratings(sample, ratings)
        for manipulation in shown:
            tests = _anchoring_tests(Anchoring(sample, later, manipulation))
            found |= {f"{manipulation.name}: {name}": p for name, p in tests.items()}
    for outcome in sample.outcomes:
        names = {":".join(term): f"{outcome}: {' × '.join(term)}" for term in design_terms(sample)}
        found |= _of_terms(partial(ancova, sample, outcome), names)
    return found


def _anchoring_tests(anchoring: Anchoring) -> dict[str, float]:
    found = {}
    for display in anchoring.displays:
        try:
            p = float(above_zero(anchoring.gaps(display)).p)
        except NotEstimable:
            p = nan
        found[f"high > low, {display}"] = p
    if len(anchoring.displays) > 1:
        found |= _of_terms(lambda: anova(*anchoring.gap_model()), {"display": "gap by display"})
    if anchoring.has_two_by_two:
        names = {"numeric:high": "numeric × high", "precise:high": "precise × high"}
        found |= _of_terms(lambda: anchoring.two_by_two().coefficients, names)
    return found


def _of_terms(fit: Callable[[], pd.DataFrame], names: dict[str, str]) -> dict[str, float]:
    try:
        table = fit()
    except NotEstimable:
        return dict.fromkeys(names.values(), nan)
    p = dict(zip(table["term"], table["p"], strict=True))
    return {name: float(p[term]) for term, name in names.items()}
