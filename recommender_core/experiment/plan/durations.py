from recommender_core.experiment.plan.plan import shortest_seconds as shortest_seconds  # noqa  # MOVED
