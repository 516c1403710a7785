"""The ANCOVA of Krause et al. (2025), section 5.2, for any factors and covariates."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import anova
from recommender_core.analysis.statistics.terms import LinearModel, Term


def varied_factors(sample: Sample) -> list[str]:
    """With the group."""
    return [name for name, levels in sample.between.items() if len(levels) > 1]


def design_terms(sample: Sample) -> list[Term]:
    """Each factor and the group, and their two-way interactions."""
    varied = varied_factors(sample)
    return [*combinations(varied, 1), *combinations(varied, 2)]


def model_of(sample: Sample, outcome: str, without: Sequence[str] = ()) -> LinearModel:
    """`without` names covariates to leave out."""
    if sample.levels(outcome):
        raise NotEstimable(f"{outcome} is a choice among options, not a number")
    skipped = {outcome, *sample.between, *without}
    covariates = [(name,) for name in sample.covariates if name not in skipped]
    terms = sorted([*design_terms(sample), *covariates], key=len)
    levels = {name: sample.levels(name) for term in terms for name in term}
    return LinearModel(sample.included, outcome, terms, levels)


def ancova(sample: Sample, outcome: str) -> pd.DataFrame:
    return anova(*model_of(sample, outcome))
