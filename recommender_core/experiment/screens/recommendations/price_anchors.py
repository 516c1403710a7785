from recommender_core.experiment.screens.recommendations.price import ANCHOR as ANCHOR  # noqa: F401, E501  # MOVED
