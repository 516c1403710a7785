from recommender_core.experiment.screens.parts.predictions import MAX_STARS as MAX_STARS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.predictions import PREDICTIONS as PREDICTIONS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.predictions import DISPLAY_TEXTS as DISPLAY_TEXTS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.predictions import PredictionSettings as ShowingSettings  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.predictions import passage_on_predictions as passage_on_predictions  # noqa: F401, E501  # MOVED
from recommender_core.experiment.anchors import scale_in_words as scale_in_words  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.predictions import display_problems as display_problems  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.predictions import display_doubts as display_doubts  # noqa: F401, E501  # MOVED
