from recommender_core.experiment.screens.parts.respondent import Offer as Offer  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.respondent import Respondent as Respondent  # noqa: F401, E501  # MOVED
