from recommender_core.experiment.screens.parts.recommended_lists import CHOICES_OR_RATINGS as CHOICES_OR_RATINGS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.recommended_lists import QUALITIES as QUALITIES  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.recommended_lists import list_problems as list_problems  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.recommended_lists import quality_measures as quality_measures  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.recommended_lists import recommendation_rows as recommendation_rows  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.recommended_lists import score_rows as score_rows  # noqa: F401, E501  # MOVED
