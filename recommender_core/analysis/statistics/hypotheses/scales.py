from recommender_core.analysis.statistics.scales import assess as assess  # noqa: F401, E501  # MOVED
from recommender_core.analysis.statistics.scales import Assessment as Assessment  # noqa: F401, E501  # MOVED
