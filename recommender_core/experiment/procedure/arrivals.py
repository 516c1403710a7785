from recommender_core.experiment.procedure.monitoring import Period as Period  # noqa: F401, E501  # MOVED
from recommender_core.experiment.procedure.monitoring import Arrivals as Arrivals  # noqa: F401, E501  # MOVED
