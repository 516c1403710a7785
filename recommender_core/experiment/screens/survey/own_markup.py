from recommender_core.experiment.screens.parts.own_template.markup import check_markup as check_markup  # noqa: F401, E501  # MOVED
