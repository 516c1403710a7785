from recommender_core.analysis.statistics.anova import AdjustedMeans as AdjustedMeans  # noqa: F401, E501  # MOVED
