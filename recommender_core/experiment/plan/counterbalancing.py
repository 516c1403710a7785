from recommender_core.experiment.plan.cells import order_factor as order_factor  # noqa  # MOVED
from recommender_core.experiment.plan.cells import williams_square as williams_square  # noqa  # MOVED
