from recommender_core.analysis.statistics.clustered_regression import Effects as Effects  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.clustered_regression import FEWEST_PER_LEVEL as FEWEST_PER_LEVEL  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.clustered_regression import INTERCEPT as INTERCEPT  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.clustered_regression import Regression as Regression  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.clustered_regression import regress as regress  # noqa: F401, E501  # MOVED
