from recommender_core.experiment.screens.recommendations.price import PriceSettings as PriceSettings  # noqa: F401, E501  # MOVED
