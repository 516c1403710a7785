from recommender_core.experiment.screens.parts.rating_pages import RatingPagesScreen as RatingPagesScreen  # noqa: F401, E501  # MOVED
