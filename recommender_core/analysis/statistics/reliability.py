from recommender_core.analysis.statistics.scales import cronbach_alpha as cronbach_alpha  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.scales import item_rest_correlation as item_rest_correlation  # noqa: F401, E501  # MOVED
