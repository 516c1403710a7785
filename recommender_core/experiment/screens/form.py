from recommender_core.experiment.screens.parts.form import ANSWERS_CHECKED as ANSWERS_CHECKED  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.form import MAX_FIELD_LENGTH as MAX_FIELD_LENGTH  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.form import MAX_MILLISECONDS as MAX_MILLISECONDS  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.form import in_ascii_digits as in_ascii_digits  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.form import Complaint as Complaint  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.form import Invalid as Invalid  # noqa: F401, E501  # MOVED
from recommender_core.experiment.screens.parts.form import Form as Form  # noqa: F401, E501  # MOVED
