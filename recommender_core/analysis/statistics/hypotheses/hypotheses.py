from recommender_core.analysis.statistics.hypotheses.testing import with_column_names as with_columns  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.hypotheses.testing import test as test  # noqa: F401, E501  # MOVED
