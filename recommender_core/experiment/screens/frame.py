from recommender_core.experiment.content.common_texts import COMMON_TEXTS as FRAME_TEXTS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.content.common_texts import MEDIA_TEXTS as MEDIA_TEXTS  # noqa: F401, E501  # MOVED
