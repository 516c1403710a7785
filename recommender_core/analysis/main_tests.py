"""Give the p-values of a study's main tests, from the same functions that the report uses."""

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.hypotheses import declared_observations
from recommender_core.analysis.paper import p_values_of_papers
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.papers.registry import PAPERS


def main_tests(export: Export) -> dict[str, float]:
    """Return the p-value of each main test by its name, for the included people of one study.

    The names depend on the design alone. A declared hypothesis stands under its own name, before
    Holm's correction. A test that cannot be estimated is NaN. A pilot has no tests.
    """
    sample = Sample(export)
    tests = declared_observations(sample)
    declared = {each.name: run_test(each, rows, details=False).p for each, rows in tests}
    return declared | p_values_of_papers(sample, PAPERS)
