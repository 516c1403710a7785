from recommender_core.papers.debiasing.offline_evaluation.comparison import paired_tests as compare_methods  # fmt: skip  # noqa  # MOVED
