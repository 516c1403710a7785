from recommender_core.files.arrays import Rows as Rows  # MOVED
