from recommender_core.experiment.screens.parts.question import Section as Section  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.question import QuestionOnPage as Asked  # noqa: F401, E501  # MOVED
