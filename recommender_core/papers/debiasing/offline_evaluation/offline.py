from recommender_core.papers.debiasing.offline_evaluation.comparison import compare_methods_offline as evaluate  # fmt: skip  # noqa  # MOVED
