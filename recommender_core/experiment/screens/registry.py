from recommender_core.experiment.step_types import all_screens as all_screens  # noqa: F401, E501  # MOVED
from recommender_core.experiment.step_types import screen_types as screen_types  # noqa: F401, E501  # MOVED
