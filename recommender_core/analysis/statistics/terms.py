from recommender_core.analysis.statistics.design_matrix import ALL as ALL  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.design_matrix import DesignMatrix as DesignMatrix  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.design_matrix import Levels as Levels  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.design_matrix import LinearModel as LinearModel  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.design_matrix import Term as Term  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.least_squares import TOLERANCE as TOLERANCE  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.least_squares import independent_columns as independent_columns  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.least_squares import is_constant as is_constant  # noqa: F401, E501  # MOVED
