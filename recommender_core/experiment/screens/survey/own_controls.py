from recommender_core.experiment.screens.parts.own_template.controls import bind_controls as bind_controls  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.own_template.controls import hide_names as hide_names  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.own_template.controls import refill as refill  # noqa: F401, E501  # MOVED
