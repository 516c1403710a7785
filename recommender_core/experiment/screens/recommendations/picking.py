from recommender_core.experiment.screens.parts.picks import NO_YES as NO_YES  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.picks import pick_measures as pick_measures  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.picks import cell_as_number as number_of  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.picks import pick_rows as pick_rows  # noqa: F401, E501  # MOVED
