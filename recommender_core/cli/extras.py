from recommender_core.cli.options import find_spec as find_spec  # MOVED
