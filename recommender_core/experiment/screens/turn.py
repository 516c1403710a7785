from recommender_core.experiment.screens.visit import ItemView as ItemView  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.visit import Page as Page  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.visit import PageVisit as Turn  # noqa: F401, E501  # MOVED
