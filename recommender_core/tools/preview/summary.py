from recommender_core.study.in_words import summary_of as design_of  # noqa: F401  # MOVED
