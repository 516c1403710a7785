from recommender_core.tools.simulation.effect_sizes import planted_effects as planted_in  # noqa: F401  # MOVED
