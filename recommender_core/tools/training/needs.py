from recommender_core.models.fitting.inputs import ChoiceModelNeeds as ChoiceNeed  # noqa  # MOVED
from recommender_core.models.arrays import Rows as Rows  # noqa  # MOVED
