from recommender_core.experiment.duration import page_estimate as page_estimate  # noqa: F401, E501  # MOVED
