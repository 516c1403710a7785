from recommender_core.experiment.screens.parts.questionnaires import score_name as score_name  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions as AskingScreen  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.questionnaires import answer_rows as answer_rows  # noqa: F401, E501  # MOVED
