"""Give the p-values of a study's main tests, from the same functions that the report uses."""

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.hypotheses import hypothesis_results
from recommender_core.analysis.paper import tests_of_papers
from recommender_core.analysis.sample import Sample
from recommender_core.papers.registry import PAPERS


def main_tests(export: Export) -> dict[str, float]:
    """Return the p-value of each main test by its name, for the included people of one study.

    The names depend on the design alone. A declared hypothesis stands under its own name, before
    Holm's correction. A test that cannot be estimated is NaN. A pilot has no tests.
    """
    sample = Sample(export)
    declared = {result.name: result.p for result in hypothesis_results(sample)}
    return declared | p_values(sample)


def p_values(sample: Sample) -> dict[str, float]:
    """Return the p-values of the papers' own tests, without the declared hypotheses."""
    return tests_of_papers(sample, PAPERS)
