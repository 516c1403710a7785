from recommender_core.experiment.screens.parts.picks import choice_rows as choice_rows  # noqa: F401, E501  # MOVED
