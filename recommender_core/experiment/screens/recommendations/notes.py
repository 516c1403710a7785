from recommender_core.experiment.screens.parts.item_notes import NOTE as NOTE  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import BECAUSE as BECAUSE  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import MATCH as MATCH  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import note_for as note_for  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import gives_reasons as gives_reasons  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import shows_match as shows_match  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import note_problems as note_problems  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.item_notes import note_doubts as note_doubts  # noqa: F401, E501  # MOVED
