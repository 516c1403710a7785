from recommender_core.experiment.screens.recommendations.compare import LETTERS as LETTERS  # noqa: F401, E501  # MOVED
