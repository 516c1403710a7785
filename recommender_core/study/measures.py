from recommender_core.experiment.measures import measures_of  # noqa: F401  # MOVED
