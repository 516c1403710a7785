from recommender_core.models.fitting.from_choices import train_choice_model as train_choice_model  # noqa  # MOVED
