"""Set up the ANCOVA of Krause et al. (2025), section 5.2, for any factors and covariates."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import anova
from recommender_core.analysis.statistics.design_matrix import LinearModel, Term


def design_terms(sample: Sample) -> list[Term]:
    """Return a term for the group and each factor that varies, and their two-way interactions."""
    varied = [name for name, levels in sample.between.items() if len(levels) > 1]
    return [*combinations(varied, 1), *combinations(varied, 2)]


def ancova_model(sample: Sample, outcome: str, without: Sequence[str] = ()) -> LinearModel:
    """Return the model of an outcome. `without` names covariates to leave out."""
    if sample.levels(outcome):
        raise NotEstimable(f"{outcome} is a choice among options, not a number")
    left_out = {outcome, *sample.between, *without}
    covariates = [name for name in sample.covariates if name not in left_out]
    # The interactions come last, as in the paper's tables.
    terms = sorted([*design_terms(sample), *((name,) for name in covariates)], key=len)
    levels = {term[0]: sample.levels(term[0]) for term in terms if len(term) == 1}
    return LinearModel(sample.included, outcome, terms, levels)


def ancova(sample: Sample, outcome: str) -> pd.DataFrame:
    """Return the classical F-tests of an outcome's model."""
    return anova(*ancova_model(sample, outcome))
