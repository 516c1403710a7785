from recommender_core.models.fitting.rating_model import train_rating_model as train_rating_model  # noqa  # MOVED
