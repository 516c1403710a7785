"""Say how a published paper adds its own tests and report sections to the general analysis."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from recommender_core.analysis.report.document import Document
from recommender_core.analysis.report.finding import MainComparison
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import Plan
from recommender_core.study.describing.describer import Describer

ReportSection = Callable[[Document, Sample], None]
"""A function that adds some results of a sample to the report."""


@dataclass(frozen=True)
class Paper:
    """A Paper holds the analyses of one publication. Each `papers/NAME/paper.py` makes one.

    The functions are called only for a study to which the paper applies.
    """

    applies: Callable[[Plan], bool]
    """Tells whether a study's design has anything that the paper analyses."""
    has_tests: Callable[[Sample], bool]
    """Tells whether the paper's tests are made, and not only its descriptions of the data."""
    tests: Callable[[Sample], dict[str, float]]
    """Returns the p-value of each main test by its name, or NaN if it cannot be estimated."""
    main_comparisons: Callable[[Sample], list[MainComparison]]
    """Returns what the report leads with if the study declared no hypothesis."""
    sections: tuple[ReportSection, ...]
    """These follow the general results in the report. A pilot does not get them."""
    participant_columns: Callable[[Sample], Mapping[str, pd.Series]]
    """Returns further columns for participants.csv, each with the index of `sample.people`."""
    codebook: Path
    """This TOML file explains the columns of the paper's tables, as report/columns.toml does."""
    methods: Callable[[Describer], Iterable[str]]
    """Returns the sentences on the paper's analyses, for a Method section or a preregistration."""
    after_completion_times: tuple[ReportSection, ...] = ()
    """These add to the section on how people went through the pages."""


def papers_for(plan: Plan, papers: Iterable[Paper]) -> list[Paper]:
    """Return the papers that apply to this plan."""
    return [paper for paper in papers if paper.applies(plan)]


def p_values_of_papers(sample: Sample, papers: Iterable[Paper]) -> dict[str, float]:
    """Return the p-value of each main test of the papers that apply. A pilot has no tests."""
    p_values: dict[str, float] = {}
    if not sample.is_pilot:
        for paper in papers_for(sample.plan, papers):
            p_values |= paper.tests(sample)
    return p_values
