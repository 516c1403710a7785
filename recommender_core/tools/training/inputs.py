from recommender_core.models.fitting.inputs import ChoiceData as ChoiceData  # noqa  # MOVED
from recommender_core.tools.training.reading import read_choice_data as read_choice_data  # noqa  # MOVED
from recommender_core.tools.training.reading import read_rating_data as read_rating_data  # noqa  # MOVED
from recommender_core.tools.training.sources import DataSelection as Selection  # noqa  # MOVED
