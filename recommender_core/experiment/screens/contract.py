from recommender_core.experiment.steps import Ask as Ask  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.screen import OwnText as OwnText  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.screen import StepContext as StepContext  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.screen import Screen as Screen  # noqa: F401, E501  # MOVED
