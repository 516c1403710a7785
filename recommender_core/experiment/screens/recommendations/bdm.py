from recommender_core.experiment.screens.parts.purchase import PAYS_DRAWN as PAYS_DRAWN  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.purchase import PAYS_STATED as PAYS_STATED  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.purchase import NO_PURCHASE as NO_PURCHASE  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.purchase import Deal as Deal  # noqa: F401, E501  # MOVED
