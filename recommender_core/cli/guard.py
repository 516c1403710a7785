from recommender_core.cli import guard_results as guard_results  # MOVED
