from recommender_core.models.fitting.tuning import search_settings as search  # noqa  # MOVED
from recommender_core.models.fitting.tuning import tuning_data as tuning_data  # noqa  # MOVED
