from recommender_core.experiment.run import Run as Run  # MOVED
