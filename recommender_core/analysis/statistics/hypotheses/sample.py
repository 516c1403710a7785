from recommender_core.analysis.statistics.hypotheses.coded_rows import level_combinations as combinations  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.hypotheses.coded_rows import is_present as is_present  # noqa: F401, E501  # MOVED
